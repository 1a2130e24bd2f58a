//! Each way that a vendor can fail, and what the client sees of it.

use capitoline_tests::standin::QUOTA_RESET_S;
use serde_json::json;
use tokio::net::TcpSocket;

use crate::common::*;

on_every_provider!(
    a_refused_login_is_auth_expired,
    a_spent_quota_is_a_429_until_the_reset,
    a_prompt_that_is_too_long_fails_at_once,
    a_declined_request_quotes_the_vendor_and_harms_no_other,
    a_model_that_the_vendor_lacks_is_unknown,
    transient_failures_are_tried_three_times,
    a_retry_that_succeeds_is_invisible,
    a_broken_plain_answer_is_never_a_200,
);

// Gemini CLI does not say why an answer ended: a turn with no text is a refusal, and no other is.
on_providers!([claude, codex, antigravity, api]: a_refusal_is_an_answer, an_empty_answer_is_bad_output);

// Antigravity sends no text before its answer is whole.
on_providers!([claude, codex, gemini, api]: a_broken_stream_is_an_error_and_repeats_no_text);

// Antigravity's words for a 403 are not known.
on_providers!([claude, codex, gemini, api]: a_model_that_the_login_may_not_use_signs_no_one_out);

// A server that cannot be reached fails its check, before any call.
on_every_cli!(an_unreachable_vendor_is_a_502);

/// Asks for a stream, whose headers must wait for an early failure.
fn fail(gateway: &Gateway, provider: &Provider, kind: &str) -> Reply {
    gateway.owner.chat(&merged(chat(provider.model, &format!("[[fail:{kind}]]")), json!({"stream": true})))
}

fn retry_after(reply: &Reply) -> u64 {
    reply.header("retry-after").parse().unwrap()
}

/// A site whose streams hold their headers back for as long as a busy machine needs.
fn patient(provider: &Provider) -> Site {
    Site::with(provider).configure(json!({"server": {"keepalive_s": PATIENCE.as_secs()}}))
}

fn a_refused_login_is_auth_expired(provider: &Provider) {
    let gateway = patient(provider).up();
    let reply = fail(&gateway, provider, "auth");
    let cure = if provider.name == providers::api::PROVIDER.name { "api_key_file" } else { "capctl login" };
    assert!(reply.assert_error(503, "auth_expired").contains(cure), "{reply:#?}");
    assert!(retry_after(&reply) > 0);
    gateway.wait_for_provider(provider.name, "state", "signed_out");
}

fn a_spent_quota_is_a_429_until_the_reset(provider: &Provider) {
    let gateway = patient(provider).up();
    let reply = fail(&gateway, provider, "quota");
    reply.assert_error(429, "rate_limited");
    assert!(retry_after(&reply).abs_diff(QUOTA_RESET_S) < 120, "{reply:#?}");
    assert_eq!(reply.header("x-should-retry"), "false");
    gateway.vendor.only_request();
}

fn a_prompt_that_is_too_long_fails_at_once(provider: &Provider) {
    let gateway = patient(provider).up();
    fail(&gateway, provider, "context").assert_error(400, "context_length_exceeded");
    gateway.vendor.only_request();
}

fn a_declined_request_quotes_the_vendor_and_harms_no_other(provider: &Provider) {
    let gateway = patient(provider).up();
    let message = fail(&gateway, provider, "invalid").assert_error(400, "vendor_rejected");
    assert!(message.contains("The request was declined"), "{message}");
    assert_eq!(gateway.owner.chat(&chat(provider.model, "hi")).answer(), "ok");
}

fn a_model_that_the_login_may_not_use_signs_no_one_out(provider: &Provider) {
    let gateway = patient(provider).up();
    fail(&gateway, provider, "forbidden").assert_error(400, "vendor_rejected");
    assert_eq!(gateway.owner.chat(&chat(provider.model, "hi")).answer(), "ok");
}

fn a_model_that_the_vendor_lacks_is_unknown(provider: &Provider) {
    let gateway = patient(provider).up();
    fail(&gateway, provider, "model").assert_error(404, "unknown_model");
    let requests = gateway.vendor.requests();
    assert!(requests.iter().all(|request| request.prompt.model == requests[0].prompt.model), "another model was tried");
}

fn transient_failures_are_tried_three_times(provider: &Provider) {
    let gateway = patient(provider).up();
    for (kind, status, code) in
        [("overloaded", 502, "vendor_error"), ("server", 502, "vendor_error"), ("throttled", 429, "rate_limited")]
    {
        let before = gateway.vendor.requests().len();
        fail(&gateway, provider, kind).assert_error(status, code);
        assert_eq!(gateway.vendor.requests().len() - before, 3, "{kind}");
    }
    assert_eq!(gateway.provider(provider.name)["state"], "ok");
}

#[test]
fn a_long_wait_that_the_vendor_asks_for_is_left_to_the_client() {
    let provider = &providers::api::PROVIDER;
    for (seconds, sdks_repeat) in [(45, true), (90, false)] {
        let gateway = patient(provider).up();
        gateway.vendor.ask_to_wait(seconds);
        for (kind, status, code) in [("overloaded", 502, "vendor_error"), ("throttled", 429, "rate_limited")] {
            let reply = fail(&gateway, provider, kind);
            reply.assert_error(status, code);
            assert_eq!((retry_after(&reply), !reply.headers.contains_key("x-should-retry")), (seconds, sdks_repeat));
        }
        assert_eq!(gateway.vendor.requests().len(), 2);
    }
}

fn a_retry_that_succeeds_is_invisible(provider: &Provider) {
    let gateway = Site::with(provider).up();
    let stream = gateway.owner.stream(&chat(provider.model, "[[fail:overloaded]][[times:2]][[say:at last]]")).finish();
    assert_eq!(stream.text(), "at last");
    assert_eq!(stream.finishing_chunk()["choices"][0]["finish_reason"], "stop");
    assert_eq!(gateway.vendor.requests().len(), 3);
}

fn an_unreachable_vendor_is_a_502(provider: &Provider) {
    // Bound, so that no other test can take the port, but not listening.
    let closed = TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let settings = json!({"base_url": format!("http://{}", closed.local_addr().unwrap())});
    let gateway = Site::with(provider).configure_provider(provider.name, settings).up();
    gateway.owner.chat(&chat(provider.model, "hi")).assert_error(502, "vendor_error");
}

fn a_broken_stream_is_an_error_and_repeats_no_text(provider: &Provider) {
    for (kind, code) in [("cut", "bad_output"), ("midstream", "vendor_error")] {
        let gateway = Site::with(provider).up();
        let mut events = gateway.owner.stream(&chat(provider.model, &format!("{HELD}[[fail:{kind}]]")));
        events.read_until(|seen| !seen.text().is_empty());
        gateway.vendor.release();
        let stream = events.finish();
        stream.assert_error(code);
        assert!("one two".starts_with(&stream.text()), "{stream:#?}");
        gateway.vendor.only_request();
    }
}

fn a_broken_plain_answer_is_never_a_200(provider: &Provider) {
    let gateway = Site::with(provider).up();
    gateway.owner.chat(&chat(provider.model, "[[say:half an answer]][[fail:cut]]")).assert_error(502, "bad_output");
}

fn a_refusal_is_an_answer(provider: &Provider) {
    let gateway = Site::with(provider).up();
    let completion = gateway.owner.chat(&chat(provider.model, "[[say:I will not.]][[fail:refusal]]")).ok();
    assert_eq!(completion["choices"][0]["finish_reason"], "content_filter");
    assert_eq!(completion["choices"][0]["message"]["refusal"], "I will not.");
    gateway.vendor.only_request();
}

fn an_empty_answer_is_bad_output(provider: &Provider) {
    let gateway = Site::with(provider).up();
    gateway.owner.chat(&chat(provider.model, "[[say:]]")).assert_error(502, "bad_output");
}

#[test]
fn a_crash_is_a_502_that_keeps_the_clis_stderr_private() {
    let gateway = probe::site().up();
    let message =
        gateway.owner.chat(&probe::Act::Crash("last words".into()).request()).assert_error(502, "cli_crashed");
    assert!(!message.contains("last words") && !message.contains(gateway.path("").to_str().unwrap()), "{message}");
    assert_eq!(gateway.owner.chat(&probe::Act::List(".".into()).request()).answer(), probe::DONE);
}
