//! One row in SQLite for each attempt.

use capitoline_tests::standin::{CACHED_TOKENS, INPUT_TOKENS};
use nix::sys::signal::Signal;
use serde_json::json;

use crate::common::*;

#[test]
fn a_call_leaves_one_row_that_survives_a_restart() {
    let gateway = site().up();
    let reply = gateway.new_caller(&["laptop", "--project", "home"]).chat(&ask("[[say:one two]]"));
    let expected = json!({
        "request_id": reply.header("x-request-id"), "caller": "laptop", "project": "home", "provider": PROVIDER_ID,
        "model": MODEL, "cli_model_id": gateway.vendor.only_request().prompt.model, "outcome": "ok",
        "input": INPUT_TOKENS, "cached": CACHED_TOKENS, "output": 2, "reasoning": 0, "deliberation_id": null,
    });
    let rows = gateway.stop(Signal::SIGTERM).up().usage_rows(1);
    assert_eq!(rows, [merged(rows[0].clone(), expected)]);
    assert!(rows[0]["at_ms"].as_u64() > Some(0) && rows[0]["duration_ms"].is_u64(), "{rows:?}");
}

#[test]
fn each_attempt_has_its_own_row() {
    let gateway = site().up();
    gateway.owner.chat(&ask("[[fail:server]][[times:1]]")).ok();
    let rows = gateway.usage_rows(2);
    assert_eq!([&rows[0]["outcome"], &rows[1]["outcome"]], ["vendor_error", "ok"]);
    assert_eq!(rows[0]["request_id"], rows[1]["request_id"]);
}

#[test]
fn a_cancelled_call_is_counted_with_the_tokens_it_used() {
    let gateway = site().up();
    drop(held_stream(&gateway.owner, MODEL));
    let row = &gateway.usage_rows(1)[0];
    assert_eq!((&row["outcome"], &row["input"]), (&json!("cancelled"), &json!(INPUT_TOKENS)));
}
