//! The shape of an answer, plain and streamed.

use capitoline_tests::standin::{CACHED_TOKENS, INPUT_TOKENS};
use serde_json::{Value, json};

use crate::common::*;

on_every_provider!(hi_costs_one_small_request_with_no_tools, a_completion_says_who_answered_and_what_it_cost);

// Antigravity's answer comes in one piece, with no thinking and no word of an output limit.
on_providers!([claude, codex, gemini, api]:
    words_reach_the_client_before_the_vendor_has_finished,
    thinking_arrives_apart_from_the_answer,
    an_answer_at_the_output_limit_ends_with_length,
);

fn hi_costs_one_small_request_with_no_tools(provider: &Provider) {
    let gateway = Site::with(provider).up();
    assert_eq!(gateway.owner.chat(&chat(provider.model, "hi")).answer(), "ok");
    let request = gateway.vendor.only_request();
    assert_eq!(request.prompt.dialogue(), [("user", "hi")]);
    assert_eq!(request.prompt.tools, [""; 0]);
    // Codex adds over 1 KB of ids, which are no part of the prompt and which no setting removes.
    let ids = if provider.name == "codex" { request.body["client_metadata"].to_string().len() } else { 0 };
    assert!(request.size - ids < 1500 && ids < 1500, "{} bytes: {}", request.size, request.body);
}

fn a_completion_says_who_answered_and_what_it_cost(provider: &Provider) {
    let gateway = Site::with(provider).up();
    let completion = gateway.owner.chat(&chat(provider.model, "[[say:one two three]]")).ok();
    assert_eq!(completion["model"], provider.model);
    assert_eq!(completion["choices"][0]["finish_reason"], "stop");
    assert_eq!(completion["capitoline"]["provider"], provider.name);
    assert_eq!(completion["capitoline"]["cliModelId"], gateway.vendor.only_request().prompt.model);
    assert_eq!(completion["capitoline"]["ignored"], json!([]));
    assert_usage(&completion["usage"], 3);
}

fn assert_usage(usage: &Value, words: u64) {
    let counts = ["/prompt_tokens", "/prompt_tokens_details/cached_tokens", "/completion_tokens", "/total_tokens"];
    let counts = counts.map(|pointer| usage.pointer(pointer).and_then(Value::as_u64));
    assert_eq!(counts, [INPUT_TOKENS, CACHED_TOKENS, words, INPUT_TOKENS + words].map(Some), "{usage}");
}

fn words_reach_the_client_before_the_vendor_has_finished(provider: &Provider) {
    let gateway = Site::with(provider).up();
    let events = held_stream(&gateway.owner, provider.model);
    gateway.vendor.release();
    let stream = events.finish();
    assert_eq!((stream.joined("role").as_str(), stream.text().as_str()), ("assistant", "one two"));
    assert_eq!(stream.finishing_chunk()["capitoline"]["provider"], provider.name);
    assert!(
        stream.chunks.iter().all(|chunk| chunk["id"] == stream.chunks[0]["id"] && chunk["model"] == provider.model)
    );
}

fn thinking_arrives_apart_from_the_answer(provider: &Provider) {
    let gateway = Site::with(provider).up();
    let stream = gateway.owner.stream(&chat(provider.model, "[[think:let me see]][[say:it is so]]")).finish();
    assert_eq!(stream.joined("reasoning_content"), "let me see");
    assert_eq!(stream.text(), "it is so");
}

fn an_answer_at_the_output_limit_ends_with_length(provider: &Provider) {
    let gateway = Site::with(provider).up();
    let reply = gateway.owner.chat(&chat(provider.model, "[[say:and so on]][[fail:length]]"));
    assert_eq!(reply.answer(), "and so on");
    assert_eq!(reply.ok()["choices"][0]["finish_reason"], "length");
}

#[test]
fn usage_is_in_exactly_one_chunk() {
    let gateway = site().up();
    let stream = gateway.owner.stream(&ask("hi")).finish();
    assert_eq!(stream.having("/usage"), [stream.finishing_chunk()]);
    assert_usage(&stream.finishing_chunk()["usage"], 1);

    let stream = gateway.owner.stream(&ask_with("hi", json!({"stream_options": {"include_usage": true}}))).finish();
    let last = stream.chunks.last().unwrap();
    assert_eq!(stream.having("/usage"), [last]);
    assert_eq!(last["choices"], json!([]));
    assert_usage(&last["usage"], 1);
}

#[test]
fn a_stop_sequence_cuts_the_answer_even_across_words() {
    let gateway = site().up();
    let cases = [
        (json!("o th"), "one tw"),
        (json!(["four", "two"]), "one "),
        (json!(["two thirds", "four!"]), "one two three four"),
    ];
    for (stop, expected) in cases {
        let request = ask_with("[[say:one two three four]]", json!({"stop": stop}));
        assert_eq!(gateway.owner.chat(&request).answer(), expected);
        let stream = gateway.owner.stream(&request).finish();
        assert_eq!(stream.text(), expected);
        assert_eq!(stream.finishing_chunk()["choices"][0]["finish_reason"], "stop");
    }
}

#[test]
fn a_stop_sequence_ends_the_call_without_waiting_for_the_vendor() {
    let gateway = site().up();
    assert_eq!(gateway.owner.chat(&ask_with(HELD, json!({"stop": "e"}))).answer(), "on");
}
