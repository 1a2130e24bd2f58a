//! The two WebSockets.

use super::*;

fn open(client: &Client, id: &str) -> consult::Socket {
    client.subscribe(&format!("/v1/jobs/{id}/stream")).unwrap()
}

#[test]
fn opened_before_during_or_after_a_job_it_ends_with_the_result() {
    let gateway = site().env("MAX_CONCURRENT_TOTAL", "1").up();
    let owner = &gateway.owner;
    let running = owner.submit(&prompt(HELD));
    owner.job_when(&running, "state", "running");
    let queued = owner.submit(&prompt("hi"));
    let (before, during) = (open(owner, &queued), open(owner, &running));
    gateway.vendor.release();
    let events: Value = before.collect();
    assert_eq!(column(&events, "event"), ["snapshot", "started", "progress", "progress", "progress", "done"]);
    assert_eq!((&events[0]["job"]["state"], &events[5]["result"]), (&json!("queued"), &owner.job(&queued)["result"]));
    assert_eq!(during.last().unwrap()["result"]["answers"][0]["text"], "one two");
    let after: Value = open(owner, &queued).collect();
    assert_eq!((column(&after, "event"), &after[0]["result"]), (vec![json!("snapshot")], &events[5]["result"]));
    for _ in 0..20 {
        assert_eq!(open(owner, &owner.submit(&prompt("hi"))).last().unwrap()["result"]["answers"][1]["text"], "ok");
    }
}

#[test]
fn a_cancelled_or_deleted_job_ends_in_an_error_and_its_calls_stop() {
    let gateway = site().up();
    let ids = [(); 2].map(|()| gateway.owner.submit(&prompt(HELD)));
    let sockets = ids.each_ref().map(|id| open(&gateway.owner, id));
    gateway.wait_for_provider("local", "active", 4);
    gateway.owner.act_on(&ids[0], "cancel").ok();
    gateway.owner.delete_job(&ids[1]).ok();
    for last in sockets.map(|socket| socket.last().unwrap()) {
        assert!(last["event"] == "error" && last["job"]["state"] == "cancelled" && last["error"].is_string(), "{last}");
    }
    gateway.wait_for_provider("local", "active", 0);
}

#[test]
fn a_subscriber_that_never_reads_holds_no_one_up() {
    let gateway = site().up();
    // Twelve megabytes in all, which is more than a socket's buffers take.
    gateway.vendor.script(Rule::new(&format!("[[say:{}]]", "x".repeat(500_000))));
    let (_deaf, reader) = (gateway.owner.subscribe("/v1/stream"), gateway.owner.subscribe("/v1/stream").unwrap());
    let ids = [(); 12].map(|()| gateway.owner.submit(&prompt("hi")));
    let mut done = reader.filter(|event| event["event"] == "done").take(ids.len());
    assert!(done.all(|event| event["result"]["answers"][0]["text"].as_str().unwrap().len() == 500_000));
    assert_eq!(gateway.owner.export("").len(), ids.len());
}

#[test]
fn only_they_take_a_token_in_the_url_and_revoking_it_closes_them() {
    let gateway = site().env("MAX_CONCURRENT_TOTAL", "1").up();
    let (caller, keyless) = (gateway.new_caller(&["page"]), gateway.owner.keyless());
    let (key, id) = (caller.key.clone().unwrap(), caller.submit(&prompt(HELD)));
    caller.job_when(&id, "state", "running");
    let queued = caller.submit(&prompt("hi"));
    keyless.get(&format!("/v1/jobs/{id}?token={key}")).assert_error(401, "unauthorized");
    assert_eq!(keyless.subscribe("/v1/stream?token=wrong").unwrap_err(), 401);
    let sockets = ["/v1/stream".into(), format!("/v1/jobs/{id}/stream")].map(|path| {
        let mut socket = keyless.subscribe(&format!("{path}?token={key}")).unwrap();
        assert_eq!(socket.next().unwrap()["event"], "snapshot");
        socket
    });
    gateway.capctl(&["keys", "revoke", "page"]).output();
    assert!(sockets.into_iter().flatten().all(|event| event["event"] == "progress"));
    assert_eq!(gateway.new_caller(&["root", "--admin"]).finished(&queued)["state"], "cancelled");
    assert!(!gateway.up.stderr().contains(&key));
}

#[test]
fn open_mode_refuses_a_foreign_origin() {
    let gateway = site().up_with(&["--open"]);
    let from = |origin: &str| gateway.owner.keyless().with_header("origin", origin).subscribe("/v1/stream");
    assert_eq!(from("https://example.com").unwrap_err(), 403);
    assert_eq!(from(&gateway.owner.url).unwrap().next().unwrap(), json!({"event": "snapshot", "jobs": []}));
}
