//! `/v1/usage`, `/metrics`, `/v1/admin`, and the limits on a key.

use capitoline_tests::harness::providers::api;
use capitoline_tests::standin::{CACHED_TOKENS, INPUT_TOKENS};
use nix::sys::signal::Signal;
use reqwest::Method;
use serde_json::json;

use crate::common::*;

const LOCAL: &str = api::PROVIDER.model;

fn local() -> Site {
    Site::with(&api::PROVIDER)
}

#[test]
fn usage_is_priced_where_it_can_be_and_scoped_to_the_project() {
    let gateway = (api::PROVIDER.install)(site()).up();
    let (home, work) = (gateway.new_caller(&["laptop", "--project", "home"]), gateway.new_caller(&["work"]));
    home.chat(&ask("[[say:one two]]")).ok();
    home.chat(&chat(LOCAL, "hi")).ok();
    work.chat(&chat(LOCAL, "hi")).ok();

    let report = home.get("/v1/usage").ok();
    assert_eq!(
        report["callers"],
        json!([{"caller": "laptop", "calls": 2, "inputTokens": 2 * INPUT_TOKENS, "outputTokens": 3}])
    );
    assert_eq!(report["models"][0]["cliModelId"], gateway.vendor.requests()[0].prompt.model);
    assert_eq!((&report["project"], report["usage"].as_object().unwrap().len()), (&json!("home"), 1));
    let totals = &report["usage"]["home"];
    assert_eq!((&totals["total"], &totals["unpriced_calls"]), (&json!(2 * INPUT_TOKENS + 3), &json!(1)));
    let haiku = ((INPUT_TOKENS - CACHED_TOKENS) as f64 + CACHED_TOKENS as f64 * 0.1 + 2.0 * 5.0) / 1e6;
    assert!((totals["usd"].as_f64().unwrap() - haiku).abs() < 1e-12, "{totals}");
    assert_eq!(work.get("/v1/usage?days=30").ok()["usage"]["work"]["usd"], json!(null));
    work.get("/v1/usage?days=soon").assert_refuses("days");

    assert_eq!(gateway.capctl(&["usage", "--json"]).json()["usage"].as_object().unwrap().len(), 2);
    assert!(gateway.capctl(&["usage"]).output().contains("+ 1 unpriced"));
}

#[test]
fn the_admin_routes_need_an_admin_and_log_who_acted() {
    let gateway = local().notifying().up();
    let admin = gateway.new_caller(&["root", "--admin"]);
    let reads = ["/metrics", "/v1/admin/keys", "/v1/admin/pauses", "/v1/admin/usage", "/v1/admin/config"]
        .map(|path| (Method::GET, path));
    let acts =
        ["/v1/admin/health-check", "/v1/admin/catalog-check", "/v1/admin/notify-test"].map(|path| (Method::POST, path));
    for (method, path) in reads.into_iter().chain(acts) {
        Reply::from(gateway.owner.request(method.clone(), path).send().unwrap()).assert_error(403, "forbidden");
        let reply = Reply::from(admin.request(method, path).send().unwrap());
        assert!(
            reply.status == 200 && !reply.body.contains(api::KEY) && !reply.body.contains("/notify\""),
            "{reply:#?}"
        );
    }
    admin.get("/v1/admin/deliberations/none").assert_error(404, "not_found");
    assert_eq!(gateway.vendor.notifications().len(), 1);
    assert!(gateway.up.stderr().lines().any(|line| line.contains("admin: sent a test") && line.contains("root")));
}

#[test]
fn metrics_count_calls_and_tokens() {
    let gateway = local().up();
    gateway.owner.chat(&chat(LOCAL, "[[fail:server]][[times:1]]")).ok();
    let text = gateway.new_caller(&["root", "--admin"]).get("/metrics").body;
    let model = r#"provider="local",model="local-llama""#;
    for line in [
        format!(r#"capitoline_calls_total{{{model},outcome="ok"}} 1"#),
        format!(r#"capitoline_calls_total{{{model},outcome="vendor_error"}} 1"#),
        format!(r#"capitoline_tokens_total{{{model},kind="input"}} {INPUT_TOKENS}"#),
    ] {
        assert!(text.lines().any(|seen| seen == line), "no {line} in {text}");
    }
}

#[test]
fn a_key_may_use_only_its_models() {
    let gateway = local().up();
    let narrow = gateway.new_caller(&["narrow", "--models", "*3.3, claude-*"]);
    narrow.chat(&chat("local-llama3.3", "hi")).ok();
    narrow.chat(&chat(LOCAL, "hi")).assert_error(403, "forbidden");
    assert_eq!(narrow.get("/v1/models").ok()["data"].as_array().unwrap().len(), 1);
    assert!(gateway.capctl(&["models"]).output().contains("local-llama3.3"));
}

#[test]
fn a_daily_limit_holds_across_a_restart() {
    let first = local().up();
    let capped = first.new_caller(&["capped", "--daily-limit", "2"]);
    capped.chat(&chat(LOCAL, "hi")).ok();
    let second = first.stop(Signal::SIGTERM).up();
    let capped = second.owner.with_key(capped.key.as_ref().unwrap());
    capped.chat(&chat(LOCAL, "hi")).ok();
    let reply = capped.chat(&chat(LOCAL, "hi"));
    // The count starts anew at midnight, which may fall inside this test.
    let days: Vec<_> = second.usage_rows(2).iter().map(|row| row["at_ms"].as_u64().unwrap() / 86_400_000).collect();
    if days.first() == days.last() {
        reply.assert_error(429, "rate_limited");
        assert_eq!(second.vendor.requests().len(), 2);
    }
}

#[test]
fn a_key_expires() {
    let gateway = local().up();
    gateway.new_caller(&["lasting", "--expires", "2999-01-01"]).get("/v1/usage").ok();
    let brief = gateway.new_caller(&["brief", "--expires", "3s"]);
    wait_until("the key to expire", || brief.get("/v1/usage").status == 401);
    gateway.capctl(&["keys", "create", "late", "--expires", "2001-01-01"]).assert_complains(&["past"]);
    gateway.capctl(&["keys", "create", "vague", "--expires", "01/02/2999"]).assert_complains(&["expected a date"]);
}
