//! The official `openai` Python SDK, with its default retries.

use std::process::Command;

use capitoline_tests::standin::Rule;
use serde_json::json;

use crate::common::*;

on_every_provider!(the_sdk_gets_plain_and_streamed_answers, the_sdk_raises_on_early_and_late_failures);

fn sdk(gateway: &Gateway, scenario: &str, model: &str) -> Command {
    let mut python = gateway.command(paths::tool("python/bin/python"));
    python.args(["-B", concat!(env!("CARGO_MANIFEST_DIR"), "/clients/openai_sdk.py"), scenario, model]);
    python.env("OPENAI_BASE_URL", format!("{}/v1", gateway.owner.url));
    python.env("OPENAI_API_KEY", gateway.owner.key.as_ref().unwrap());
    python
}

fn the_sdk_gets_plain_and_streamed_answers(provider: &Provider) {
    let gateway = Site::with(provider).up();
    run(&mut sdk(&gateway, "answers", provider.model), "").output();
    assert_eq!(gateway.vendor.requests().len(), 2);
}

fn the_sdk_raises_on_early_and_late_failures(provider: &Provider) {
    let gateway = Site::with(provider).up();
    run(&mut sdk(&gateway, "failures", provider.model), "").output();
    // The gateway itself tries a cut answer again, if none of it has been sent.
    assert_eq!(gateway.vendor.requests().len(), if provider.is_one_shot() { 4 } else { 2 });
}

#[test]
fn the_sdk_pages_through_the_models_once() {
    run(&mut sdk(&site().up(), "pages", MODEL), "").output();
}

#[test]
fn the_sdk_does_not_repeat_a_call_that_the_gateway_has_already_retried() {
    let gateway = site().up();
    gateway.vendor.script(Rule::new("[[fail:server]]"));
    let error = run(&mut sdk(&gateway, "plain_failure", MODEL), "").output();
    assert_eq!(error, "InternalServerError");
    assert_eq!(gateway.vendor.requests().len(), 3);
}

#[test]
fn the_sdk_does_not_run_a_failed_council_again() {
    let gateway = council::site_with_roster().up();
    gateway.vendor.script(Rule::new("[[say:]]"));
    assert_eq!(run(&mut sdk(&gateway, "plain_failure", "capitoline"), "").output(), "InternalServerError");
    let rows = gateway.usage_rows(gateway.vendor.requests().len());
    let first = &rows[0]["deliberation_id"];
    assert!(first.is_string() && rows.iter().all(|row| row["deliberation_id"] == *first), "{rows:#?}");
}

#[test]
fn the_sdk_raises_on_a_failure_after_the_heartbeat_began_and_does_not_repeat_the_call() {
    let gateway = site().configure(json!({"server": {"heartbeat_after_s": 0.001}})).up();
    gateway.vendor.script(Rule::new("[[fail:context]]"));
    let error = run(&mut sdk(&gateway, "plain_failure", MODEL), "").output();
    assert_eq!(error, "JSONDecodeError");
    gateway.vendor.only_request();
}
