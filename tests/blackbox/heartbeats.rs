//! Proxies cut a silent call, so a slow one keeps talking.

use std::io::Read;

use serde_json::{Value, json};

use crate::common::*;

const SILENT: &str = "[[hold:0]]";

fn impatient_gateway() -> Gateway {
    site().configure(json!({"server": {"heartbeat_after_s": 0.05, "keepalive_s": 0.05}})).up()
}

/// Sees a 200 and three spaces, then lets the vendor go on, and returns the rest of the body.
fn body_after_heartbeats(prompt: &str) -> String {
    let gateway = impatient_gateway();
    let mut response = gateway.owner.begin("/v1/chat/completions", &ask(prompt));
    let (mut start, mut rest) = ([0; 3], String::new());
    response.read_exact(&mut start).unwrap();
    assert_eq!((response.status().as_u16(), &start), (200, b"   "));
    gateway.vendor.release();
    response.read_to_string(&mut rest).unwrap();
    rest
}

#[test]
fn a_slow_plain_call_sends_spaces_and_then_its_json() {
    let completion: Value = serde_json::from_str(&body_after_heartbeats(SILENT)).unwrap();
    assert_eq!(completion["choices"][0]["message"]["content"], "ok");
}

#[test]
fn a_failure_after_the_heartbeat_is_a_line_that_is_not_json() {
    let body = body_after_heartbeats(&format!("{SILENT}[[fail:cut]]"));
    assert!(body.trim_start().starts_with("error: bad_output: "), "{body}");
}

#[test]
fn a_silent_stream_sends_empty_deltas() {
    let gateway = impatient_gateway();
    let mut events = gateway.owner.stream(&ask(SILENT));
    events.read_until(|seen| seen.having("/choices/0/delta").len() >= 3);
    gateway.vendor.release();
    let stream = events.finish();
    assert_eq!(stream.text(), "ok");
    assert_eq!(stream.finishing_chunk()["choices"][0]["finish_reason"], "stop");
}
