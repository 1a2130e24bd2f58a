//! A provider's slots, and the calls that wait for one.

use std::net::TcpStream;

use serde_json::{Value, json};

use crate::common::*;

/// A gateway whose only slot is taken until the stand-in is released.
fn occupied(limits: Value) -> (Gateway, Events) {
    let site = site().configure(Value::from_iter([("limits", limits)]));
    let gateway = site.configure_provider(PROVIDER_ID, json!({"concurrency": 1})).up();
    let holder = held_stream(&gateway.owner, MODEL);
    (gateway, holder)
}

fn enqueue(gateway: &Gateway, client: &Client, prompt: &str) -> TcpStream {
    let waiting = gateway.provider(PROVIDER_ID)["waiting"].as_u64().unwrap();
    let connection = client.dial(&ask(prompt));
    gateway.wait_for_provider(PROVIDER_ID, "waiting", waiting + 1);
    connection
}

fn prompts_after_the_holder(gateway: &Gateway) -> Vec<String> {
    gateway.vendor.requests()[1..].iter().map(|request| request.prompt.last_turn().text.clone()).collect()
}

#[test]
fn waiting_calls_are_served_in_turn_across_projects() {
    let (gateway, _holder) = occupied(json!({}));
    let (a, b) = (gateway.new_caller(&["a"]), gateway.new_caller(&["b"]));
    let calls = [(&a, "a1"), (&a, "a2"), (&a, "a3"), (&b, "b1"), (&b, "b2")];
    let _waiting = calls.map(|(client, prompt)| enqueue(&gateway, client, prompt));
    assert_eq!(gateway.provider(PROVIDER_ID)["active"], 1);
    gateway.vendor.release();
    gateway.usage_rows(1 + calls.len());
    assert_eq!(prompts_after_the_holder(&gateway), ["a1", "b1", "a2", "b2", "a3"]);
}

#[test]
fn a_caller_who_hangs_up_leaves_the_queue_and_costs_nothing() {
    let (gateway, _holder) = occupied(json!({}));
    drop(enqueue(&gateway, &gateway.owner, "never mind"));
    gateway.wait_for_provider(PROVIDER_ID, "waiting", 0);
    gateway.vendor.release();
    assert_serves(&gateway.owner);
    assert_eq!(prompts_after_the_holder(&gateway), ["hi"]);
}

#[test]
fn a_full_queue_refuses_at_once() {
    let (gateway, _holder) = occupied(json!({"waiting_calls": 1}));
    let _waiting = enqueue(&gateway, &gateway.owner, "hi");
    let reply = gateway.owner.chat(&ask("hi"));
    assert!(reply.assert_error(503, "queue_full").contains("limits.waiting_calls"), "{reply:#?}");
    assert!(reply.headers.contains_key("retry-after"));
}

#[test]
fn a_call_that_waits_too_long_is_busy() {
    let (gateway, _holder) = occupied(json!({"queue_wait_s": 0.5}));
    let reply = gateway.owner.chat(&ask("hi"));
    reply.assert_error(503, "busy");
    assert!(reply.headers.contains_key("retry-after"));
}

#[test]
fn calls_run_side_by_side_and_each_gets_its_own_answer() {
    let gateway = site().configure_provider(PROVIDER_ID, json!({"concurrency": 3})).up();
    std::thread::scope(|scope| {
        for number in 0..8 {
            let (client, request) = (&gateway.owner, ask(&format!("[[hold:0]][[say:{number}]]")));
            scope.spawn(move || assert_eq!(client.chat(&request).answer(), number.to_string()));
        }
        gateway.wait_for_provider(PROVIDER_ID, "waiting", 5);
        wait_until("three calls at the vendor", || gateway.vendor.requests().len() == 3);
        gateway.vendor.release();
    });
}
