//! `capctl smoke`.

use capitoline_tests::standin::Rule;
use serde_json::Value;

use crate::common::*;

fn entry<'a>(report: &'a Value, provider: &str) -> &'a Value {
    report["providers"].as_array().unwrap().iter().find(|entry| entry["provider"] == provider).unwrap()
}

on_every_provider!(smoke_passes_with_one_call);

fn smoke_passes_with_one_call(provider: &Provider) {
    let gateway = Site::with(provider).up();
    let report = gateway.capctl(&["smoke", "--json"]).json();
    assert_eq!(entry(&report, provider.name)["result"], "ok", "{report}");
    assert_eq!(gateway.usage_rows(1).len(), 1);
}

#[test]
fn smoke_asks_the_cheapest_model_of_each_signed_in_provider_once() {
    let gateway = (providers::api::PROVIDER.install)(site()).up();
    let report = gateway.capctl(&["smoke", "--json"]).json();
    assert_eq!(entry(&report, "claude")["model"], "claude-haiku", "{report}");
    let results = ["claude", providers::api::PROVIDER.name, "gemini"].map(|id| entry(&report, id)["result"].clone());
    assert_eq!(results, ["ok", "ok", "skipped"], "{report}");
    assert_eq!(gateway.vendor.requests().len(), 2);

    gateway.capctl(&["pause", "claude-haiku"]).output();
    let table = gateway.capctl(&["smoke"]).output();
    assert!(table.lines().any(|line| line.contains(" ok ") && !line.contains("claude-haiku ")), "{table}");
}

#[test]
fn smoke_fails_if_a_provider_does_or_none_can_be_tried() {
    let gateway = site().up();
    gateway.vendor.script(Rule::new("[[fail:server]]"));
    let smoke = gateway.capctl(&["smoke"]);
    smoke.assert_complains(&["claude"]);
    assert!(smoke.stdout.contains("failed") && smoke.stdout.contains("vendor_error"), "{smoke:#?}");
    Site::bare().up().capctl(&["smoke"]).assert_complains(&["no provider"]);
}
