//! A spent quota, or an admin, keeps calls from the vendor.

use capitoline_tests::harness::providers::api;
use capitoline_tests::standin::QUOTA_RESET_S;
use nix::sys::signal::Signal;
use serde_json::json;

use crate::common::*;

on_every_provider!(a_spent_quota_makes_no_further_request_even_after_a_restart);

fn a_spent_quota_makes_no_further_request_even_after_a_restart(provider: &Provider) {
    let first = Site::with(provider).up();
    first.owner.chat(&chat(provider.model, "[[fail:quota]]")).assert_error(429, "rate_limited");
    first.owner.chat(&chat(provider.model, "hi")).assert_error(429, "rate_limited");
    let key = first.owner.key.clone().unwrap();
    let second = first.stop(Signal::SIGTERM).up();
    let owner = second.owner.with_key(&key);
    owner.chat(&chat(provider.model, "hi")).assert_error(429, "rate_limited");
    owner.get(&format!("/v1/models/{}", provider.model)).assert_error(429, "rate_limited");
    second.vendor.only_request();
}

#[test]
fn a_plans_limit_pauses_every_model_until_after_the_reset() {
    let gateway = site().up();
    gateway.owner.chat(&ask("[[fail:quota]]"));
    let reply = gateway.owner.chat(&chat("claude-opus", "hi"));
    reply.assert_error(429, "rate_limited");
    assert!(reply.header("retry-after").parse::<u64>().unwrap() > QUOTA_RESET_S);
    let provider = gateway.provider(PROVIDER_ID);
    assert!(provider["state"] == "paused" && provider["pausedUntil"].is_string(), "{provider}");
    assert!(gateway.capctl(&["status"]).output().contains("claude is paused because its quota is spent"));
}

#[test]
fn a_pause_lifts_by_itself_and_the_owner_hears_of_both_ends_once() {
    let site = Site::with(&api::PROVIDER).notifying().configure(json!({"dispatch": {"pause_margin_s": 3}}));
    site.vendor.reset_quota_in(1);
    let gateway = site.up();
    gateway.owner.chat(&chat(api::PROVIDER.model, "[[fail:quota]]")).assert_error(429, "rate_limited");
    wait_until("both notifications", || gateway.vendor.notifications().len() >= 2);
    assert_eq!(gateway.owner.chat(&chat(api::PROVIDER.model, "hi")).answer(), "ok");
    let told = gateway.vendor.notifications();
    assert!(told.len() == 2 && told[0].contains("paused") && told[1].contains("ended"), "{told:?}");
}

#[test]
fn an_admin_pauses_a_model_under_all_its_names_and_resumes_it() {
    let gateway = Site::with(&api::PROVIDER).up();
    gateway.capctl(&["pause", "local-llama", "--for", "2h"]).output();
    let reply = gateway.owner.chat(&chat("local-llama3.3", "hi"));
    assert!(reply.assert_error(429, "rate_limited").contains("by an admin"));
    assert!(reply.header("retry-after").parse::<u64>().unwrap().abs_diff(7200) < 120);
    gateway.capctl(&["resume", "local"]).output();
    assert_eq!(gateway.owner.chat(&chat("local-llama", "hi")).answer(), "ok");
    gateway.capctl(&["pause", "local-lama"]).assert_complains(&["local-llama"]);
}

#[test]
fn the_end_of_an_admins_pause_does_not_end_a_quotas() {
    let gateway = Site::with(&api::PROVIDER).up();
    gateway.owner.chat(&chat(api::PROVIDER.model, "[[fail:quota]]"));
    gateway.capctl(&["pause", "local", "--for", "0s"]).output();
    gateway.owner.chat(&chat(api::PROVIDER.model, "hi")).assert_error(429, "rate_limited");
    gateway.vendor.only_request();
}
