//! Bodies that would take far more memory than their size, and the memory that all bodies share.

use super::*;

/// A list of as many of `item` as fit in `megabytes`, inside a body that begins with `start`.
fn swarm(start: &str, item: &str, megabytes: usize) -> String {
    let items = format!("{item},").repeat((megabytes << 20) / (item.len() + 1));
    format!(r#"{{"model":"{MODEL}",{start}:[{items}{item}]}}"#)
}

#[test]
fn a_body_of_millions_of_tiny_values_is_refused_unread() {
    let gateway = limited(json!({}));
    within_memory(&gateway, 48, || {
        for (route, start, item) in [
            (CHAT, r#""messages""#, r#"{"role":"user"}"#),
            (CHAT, r#""messages":[],"tool_choice""#, "[0]"),
            (CHAT, r#""messages":[],"stop""#, r#""""#),
            (RESPONSES, r#""input""#, "{}"),
            (MESSAGES, r#""messages":[],"tools""#, "{}"),
            (CONSULT, r#""claims""#, r#""a""#),
            ("/mcp", r#""params""#, "[0]"),
        ] {
            let reply = gateway.owner.begin(route, &swarm(start, item, 8)).into();
            assert_refused(&reply, 413, "limits.json_values");
        }
    });
}

#[test]
fn values_count_inside_a_tool_calls_arguments_and_in_a_recalled_conversation() {
    let gateway = limited(json!({"json_values": 100}));
    let arguments = json!({"list": vec![0; 100]}).to_string();
    let call = json!({"type": "function_call", "call_id": "a", "name": "f", "arguments": arguments});
    let input = json!([{"role": "user", "content": "hi"}, call, {"type": "function_call_output", "call_id": "a", "output": "1"}]);
    let mut turn = json!({"model": MODEL, "input": vec![json!({"role": "user", "content": "hi"}); 20]});
    turn["previous_response_id"] = post(&gateway.owner, RESPONSES, &turn).ok()["id"].take();
    for body in [json!({"model": MODEL, "input": input}), turn] {
        assert_refused(&post(&gateway.owner, RESPONSES, &body), 413, "limits.json_values");
    }
}

#[test]
fn the_most_values_that_a_body_may_hold_fit_in_memory() {
    for (route, field, item) in [(RESPONSES, "input", "{}"), (CHAT, "tool_choice", "[0]"), (MESSAGES, "tools", "{}")] {
        let (gateway, items) = (limited(json!({})), vec![item; 124_000].join(","));
        let body = format!(r#"{{"model":"{MODEL}","messages":[],"{field}":[{items}]}}"#);
        within_memory(&gateway, 96, || assert_eq!(gateway.owner.begin(route, &body).status(), 400));
    }
}

#[test]
fn a_form_of_millions_of_claims_or_tags_is_refused() {
    let gateway = limited(json!({}));
    let visitor = Visitor::signed_in(&gateway.owner);
    within_memory(&gateway, 48, || {
        for (field, item, limit) in [("claims", "a\n", "limits.claims"), ("tags", "a,", "the most is 32")] {
            let form = [("mode", "verify"), (field, &item.repeat(1 << 20)), ("claims", "a")];
            assert_refused(&visitor.post("/ui/ask", &form), 400, limit);
        }
    });
}

/// Sends all but the last byte of a body.
fn stall(client: &Client, bytes: usize) -> std::net::TcpStream {
    let mut connection = client.connect();
    connection.write_all((client.chat_head(bytes) + &" ".repeat(bytes - 1)).as_bytes()).unwrap();
    connection
}

#[test]
fn request_bodies_share_one_budget_and_many_values_weigh_more() {
    let gateway = limited(json!({"body_bytes": 4000, "bodies_held_bytes": 4000}));
    let large = chat(MODEL, &format!("{HELD}{}", "x".repeat(3000)));
    let mut first = gateway.owner.stream(&large);
    first.read_until(|seen| !seen.text().is_empty());
    let (other, dense) = (gateway.new_caller(&["other"]), merged(chat(MODEL, "hi"), json!({"stop": vec!["x"; 30]})));
    for refused in [&large, &dense] {
        assert_names(&other.chat(refused).assert_error(503, "busy"), "limits.bodies_held_bytes");
    }
    gateway.vendor.release();
    first.finish();
    wait_until("the budget to be free again", || other.chat(&large).status == 200);
    other.chat(&dense).ok();
}

#[test]
fn one_projects_stalled_bodies_leave_room_for_the_others() {
    let gateway = limited(json!({"body_bytes": 1000, "bodies_held_bytes": 16_000}));
    let (slow, mut stalled) = (gateway.new_caller(&["slow"]), Vec::new());
    wait_until("its share to be full", || {
        stalled.push(stall(&slow, 1000));
        stalled.len() > 20 && slow.chat(&chat(MODEL, "hi")).status == 503
    });
    assert_eq!(gateway.owner.chat(&chat(MODEL, "hi")).answer(), "ok");
    drop(stalled);
    wait_until("its share to be free again", || slow.chat(&chat(MODEL, "hi")).status == 200);
}

#[test]
fn a_hundred_large_uploads_take_no_more_than_the_budget() {
    let gateway = limited(json!({"body_bytes": 2 << 20, "bodies_held_bytes": 8 << 20}));
    within_memory(&gateway, 96, || drop(Vec::from_iter((0..100).map(|_| stall(&gateway.owner, 2 << 20)))));
}
