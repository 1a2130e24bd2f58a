//! `/v1/responses`, and what it stores.

use nix::sys::signal::Signal;
use reqwest::Method;
use serde_json::{Value, json};

use crate::common::*;
use crate::dialects::{API, GIF, RESPONSES, events, post};

fn send(client: &Client, input: impl Into<Value>, fields: Value) -> Reply {
    post(client, RESPONSES, &merged(json!({"model": API.model, "input": input.into()}), fields))
}

fn path(response: &Value) -> String {
    format!("{RESPONSES}/{}", response["id"].as_str().unwrap())
}

fn delete(client: &Client, response: &Value) -> Reply {
    client.request(Method::DELETE, &path(response)).send().unwrap().into()
}

fn after(response: &Value) -> Value {
    json!({"previous_response_id": response["id"]})
}

fn referring_to(response: &Value) -> Value {
    let reference = json!({"type": "item_reference", "id": response["output"][0]["id"]});
    json!([{"role": "user", "content": "u1"}, reference, {"role": "user", "content": "u2"}])
}

fn on_disk(site: &Site, text: &str) -> bool {
    !paths::files_holding(&site.path("state"), text).is_empty()
}

#[test]
fn a_conversation_goes_on_after_a_restart_without_its_earlier_instructions() {
    let gateway = Site::with(&API).up();
    let first = send(&gateway.owner, "[[say:a1]]", json!({"instructions": "Use Latin."})).ok();
    let second = send(&gateway.owner, "[[say:a2]]", after(&first)).ok();
    let key = gateway.owner.key.clone().unwrap();
    let gateway = gateway.stop(Signal::SIGTERM).up();
    let owner = gateway.owner.with_key(&key);
    assert_eq!(owner.get(&path(&second)).ok(), second);
    send(&owner, "u3", after(&second)).ok();
    let requests = gateway.vendor.requests();
    let said: Vec<_> = requests[2].prompt.texts().collect();
    assert_eq!(said, ["[[say:a1]]", "a1", "[[say:a2]]", "a2", "u3"]);
    assert!(requests[0].prompt.mentions("Use Latin."));
}

#[test]
fn an_item_reference_is_resolved_and_an_unknown_one_suggests_store_false() {
    let gateway = Site::with(&API).up();
    let first = send(&gateway.owner, "[[say:a1]]", json!({})).ok();
    let second = send(&gateway.owner, referring_to(&first), json!({})).ok();
    send(&gateway.owner, "u3", after(&second)).ok();
    assert_eq!(gateway.vendor.requests()[2].prompt.texts().collect::<Vec<_>>(), ["u1", "a1", "u2", "ok", "u3"]);
    let unknown = send(&gateway.owner, json!([{"type": "item_reference", "id": "msg_0"}]), json!({}));
    assert!(unknown.assert_error(404, "not_found").contains("store:false"));
}

#[test]
fn a_stored_response_is_invisible_to_another_project() {
    let gateway = Site::with(&API).up();
    let (ours, theirs) = (gateway.new_caller(&["ours"]), gateway.new_caller(&["theirs"]));
    let response = send(&ours, "hi", json!({})).ok();
    theirs.get(&path(&response)).assert_error(404, "not_found");
    delete(&theirs, &response).assert_error(404, "not_found");
    send(&theirs, "hi", after(&response)).assert_error(404, "not_found");
    send(&theirs, referring_to(&response), json!({})).assert_error(404, "not_found");
    assert_eq!(ours.get(&path(&response)).ok(), response);
    gateway.vendor.only_request();
}

#[test]
fn text_that_is_not_stored_or_is_deleted_is_in_no_file() {
    let gateway = Site::with(&API).up();
    let unstored = send(&gateway.owner, "[[say:NEVER-KEPT]]", json!({"store": false})).ok();
    events(&gateway.owner, RESPONSES, json!({"model": API.model, "input": "[[say:NEVER-KEPT]]", "store": false}));
    gateway.owner.get(&path(&unstored)).assert_error(404, "not_found");
    let stored = send(&gateway.owner, "[[say:SOON-GONE]]".repeat(3), json!({})).ok();
    let later = send(&gateway.owner, "[[say:ok]]", after(&stored)).ok();
    assert!(on_disk(&gateway, "SOON-GONE") && !on_disk(&gateway, "NEVER-KEPT"));
    assert_eq!(delete(&gateway.owner, &stored).ok()["deleted"], true);
    assert!(!on_disk(&gateway, "SOON-GONE"));
    send(&gateway.owner, "hi", after(&later)).assert_error(404, "not_found");
}

#[test]
fn a_response_expires() {
    let gateway = Site::with(&API).configure(json!({"limits": {"stored_responses_s": 0.2}})).up();
    let response = send(&gateway.owner, "[[say:SOON-GONE]]".repeat(3), json!({})).ok();
    assert_eq!(response["store"], true);
    wait_until("its text to leave the disk", || !on_disk(&gateway, "SOON-GONE"));
    gateway.owner.get(&path(&response)).assert_error(404, "not_found");
}

#[test]
fn a_full_project_is_refused_before_the_call_and_an_answer_that_does_not_fit_is_still_given() {
    let gateway = Site::with(&API).configure(json!({"limits": {"stored_responses_bytes": 10_000}})).up();
    let (owner, long) = (&gateway.owner, "x".repeat(6000));
    let first = send(owner, &*long, json!({})).ok();
    assert!(send(owner, &*long, json!({})).assert_refuses("store").contains("limits.stored_responses_bytes"));
    gateway.vendor.only_request();
    let unstored = send(owner, format!("[[say:{}]]", &long[..2000]), json!({})).ok();
    assert_eq!((&unstored["store"], &unstored["status"]), (&json!(false), &json!("completed")));
    assert_eq!(send(&gateway.new_caller(&["other"]), &*long, json!({})).ok()["store"], true);
    delete(owner, &first).ok();
    assert_eq!(send(owner, &*long, json!({})).ok()["store"], true);
}

#[test]
fn failing_storage_does_not_cost_the_answer() {
    let gateway = Site::with(&API).up();
    let records = rusqlite::Connection::open(gateway.path("state/frontend/records.sqlite")).unwrap();
    records.execute_batch("DROP TABLE responses; DROP TABLE response_totals").unwrap();
    let plain = send(&gateway.owner, "hi", json!({})).ok();
    let streamed = events(&gateway.owner, RESPONSES, json!({"model": API.model, "input": "hi"})).pop().unwrap();
    for response in [&plain, &streamed["response"]] {
        assert_eq!((&response["output"][0]["content"][0]["text"], &response["store"]), (&json!("ok"), &json!(false)));
    }
}

#[test]
fn a_recalled_conversation_is_bounded_as_a_body_is() {
    let gateway = Site::with(&API).configure(json!({"limits": {"body_bytes": 10_000}})).up();
    let first = send(&gateway.owner, "x".repeat(6000), json!({})).ok();
    let second = send(&gateway.owner, "x".repeat(6000), after(&first)).ok();
    assert!(send(&gateway.owner, "hi", after(&second)).assert_error(413, "bad_request").contains("limits.body_bytes"));
}

#[test]
fn a_client_that_keeps_its_own_history_sends_the_output_back() {
    let gateway = Site::with(&API).up();
    let image = json!({"type": "input_image", "image_url": format!("data:image/gif;base64,{GIF}"), "detail": "auto"});
    let mut input = vec![json!({"role": "user", "content": [{"type": "input_text", "text": "[[call:f]]"}, image]})];
    let fields = json!({"store": false, "tools": [{"type": "function", "name": "f"}]});
    let first = send(&gateway.owner, input.clone(), merged(fields.clone(), json!({"tool_choice": "required"}))).ok();
    let call = &first["output"][0];
    input.extend([call.clone(), json!({"type": "function_call_output", "call_id": call["call_id"], "output": "42"})]);
    send(&gateway.owner, input, fields).ok();
    let prompt = &gateway.vendor.requests()[1].prompt;
    assert_eq!((&*prompt.turns[0].images[0].base64, prompt.last_turn().tool_results.concat()), (GIF, "42".into()));
}

#[test]
fn a_response_that_is_cut_short_or_fails_says_so() {
    let gateway = Site::with(&API).up();
    let last = |input| events(&gateway.owner, RESPONSES, json!({"model": API.model, "input": input})).pop().unwrap();
    for (input, reason) in [("[[fail:length]]", "max_output_tokens"), ("[[fail:refusal]]", "content_filter")] {
        let event = last(input);
        assert_eq!(event["type"], "response.incomplete");
        assert_eq!(event["response"]["incomplete_details"]["reason"], reason);
    }
    assert_eq!(last("[[fail:cut]]")["type"], "response.failed");
}

#[test]
fn empty_fields_ask_for_nothing_and_what_cannot_be_honoured_is_refused_by_name() {
    let gateway = Site::with(&API).up();
    let empty = json!({"tools": [], "tool_choice": "none", "include": [], "background": false, "user": null,
        "truncation": "disabled", "text": {"format": {"type": "text"}}, "reasoning": {}, "previous_response_id": null});
    assert_eq!(send(&gateway.owner, "hi", empty).ok()["capitoline"]["ignored"], json!([]));
    let part = |part: Value| json!({"input": [{"role": "user", "content": [part]}]});
    let remote = json!({"type": "input_image", "image_url": format!("{}/a.png", gateway.vendor.url())});
    for (fields, param, word) in [
        (json!({"background": true}), "background", "stream"),
        (json!({"conversation": "conv_1"}), "conversation", "previous_response_id"),
        (json!({"tools": [{"type": "web_search"}]}), "tools[0].type", "web_search"),
        (json!({"tool_choice": {"type": "file_search"}}), "tool_choice.type", "file_search"),
        (part(remote), "input[0].content[0].image_url", "remote"),
        (part(json!({"type": "input_file", "file_id": "f"})), "input[0].content[0].type", "input_file"),
    ] {
        assert!(send(&gateway.owner, "hi", fields).assert_refuses(param).contains(word));
    }
    gateway.vendor.only_request();
}
