//! `/v1/models` and `/health`.

use serde_json::json;

use crate::common::*;

#[test]
fn a_listed_model_says_what_it_can_do() {
    let gateway = site().up();
    let model = gateway.owner.get(&format!("/v1/models/{MODEL}")).ok();
    assert!(gateway.owner.get("/v1/models").ok()["data"].as_array().unwrap().contains(&model));
    assert_eq!(model["capitoline"]["kind"], "text");
    assert_eq!(model["capitoline"]["efforts"], json!(["low", "medium", "high", "xhigh", "max"]));
    assert!(model["capitoline"].get("capabilities").is_some(), "{model}");
}

#[test]
fn an_unknown_model_is_a_404_that_suggests_the_nearest() {
    let gateway = site().up();
    for reply in [gateway.owner.chat(&chat("claude-hiaku", "hi")), gateway.owner.get("/v1/models/claude-hiaku")] {
        assert!(reply.assert_error(404, "unknown_model").contains("claude-haiku"), "{reply:#?}");
    }
}

#[test]
fn a_model_can_be_added_in_configuration() {
    let models = json!({"models": {"claude-mine": {"cli_model": "claude-opus-5-5"}}});
    let gateway = site().configure_provider(PROVIDER_ID, models).up();
    gateway.owner.chat(&chat("claude-mine", "hi")).ok();
    assert_eq!(gateway.vendor.only_request().prompt.model, "claude-opus-5-5");
}

#[test]
fn health_needs_no_key_names_providers_only_to_a_caller_and_spends_no_call() {
    let gateway = site().up();
    let public = gateway.owner.keyless().get("/health").ok();
    assert_eq!((&public["ok"], &public["auth"]), (&json!(true), &json!("bearer")));
    assert!(public.get("providers").is_none(), "{public}");
    assert!(gateway.wait_for_provider(PROVIDER_ID, "state", "ok")["version"].is_string());
    assert!(gateway.vendor.requests().is_empty());
}
