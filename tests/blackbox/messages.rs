//! `/v1/messages`.

use serde_json::{Value, json};

use crate::common::*;
use crate::dialects::{API, GIF, MESSAGES, events, joined, post};

fn send(gateway: &Gateway, prompt: &str, fields: Value) -> Reply {
    post(&gateway.owner, MESSAGES, &merged(chat(API.model, prompt), fields))
}

fn user(block: &Value) -> Value {
    json!({"messages": [{"role": "user", "content": [block]}]})
}

#[test]
fn an_agents_conversation_reaches_the_model_and_what_has_no_effect_is_named() {
    let gateway = Site::with(&API).up();
    let cached = json!({"type": "ephemeral"});
    let image = json!({"type": "image", "source": {"type": "base64", "media_type": "image/gif", "data": GIF}});
    let result = json!({"type": "tool_result", "tool_use_id": "t1", "is_error": true, "cache_control": cached,
        "content": [{"type": "text", "text": "no such city"}, image]});
    let fields = json!({
        "system": [{"type": "text", "text": "Be brief.", "cache_control": cached}],
        "messages": [
            {"role": "user", "content": "u1"},
            {"role": "assistant", "content": [
                {"type": "thinking", "thinking": "private", "signature": "x"},
                {"type": "tool_use", "id": "t1", "name": "weather", "input": {"city": "Atlantis"}},
            ]},
            {"role": "user", "content": [result]},
        ],
        "tools": [{"name": "weather", "input_schema": {"anyOf": [{"type": "object"}]}, "cache_control": cached}],
        "thinking": {"type": "enabled", "budget_tokens": 2000}, "metadata": {"user_id": "u"}, "top_k": null,
    });
    let reply = send(&gateway, "", fields);
    assert_eq!(reply.ok()["content"], json!([{"type": "text", "text": "ok"}]));
    assert_eq!(
        reply.header("x-capitoline-ignored"),
        "metadata, thinking.budget_tokens, cache_control, messages.thinking"
    );
    let prompt = &gateway.vendor.only_request().prompt;
    assert_eq!((prompt.system.concat(), prompt.tools.concat()), ("Be brief.".into(), "weather".into()));
    let results: Vec<_> = prompt.turns.iter().flat_map(|turn| &turn.tool_results).collect();
    assert_eq!(results, ["The tool failed.\n\nno such city"]);
    assert!(prompt.last_turn().images[0].base64 == GIF && !prompt.mentions("private"), "{prompt:?}");
}

#[test]
fn thinking_is_shown_only_to_a_client_that_asks_for_it() {
    let gateway = Site::with(&API).up();
    let (prompt, asking) = ("[[think:hmm]][[say:so]]", json!({"thinking": {"type": "adaptive"}}));
    let text = json!({"type": "text", "text": "so"});
    assert_eq!(send(&gateway, prompt, json!({})).ok()["content"], json!([text]));
    let thought = json!({"type": "thinking", "thinking": "hmm", "signature": ""});
    assert_eq!(send(&gateway, prompt, asking.clone()).ok()["content"], json!([thought, text]));
    let seen = events(&gateway.owner, MESSAGES, merged(chat(API.model, prompt), asking));
    assert_eq!(joined(&seen, "content_block_delta", "/delta/thinking"), "hmm");
    let block = "content_block_start content_block_delta content_block_stop";
    let kinds: Vec<_> = seen.iter().map(|event| event["type"].as_str().unwrap()).collect();
    assert_eq!(kinds.join(" "), format!("message_start {block} {block} message_delta message_stop"));
}

#[test]
fn each_ending_has_its_stop_reason() {
    let gateway = Site::with(&API).up();
    let stopped = send(&gateway, "[[say:one END two]]", json!({"stop_sequences": ["END"]})).ok();
    assert_eq!((&stopped["stop_reason"], &stopped["stop_sequence"]), (&json!("stop_sequence"), &json!("END")));
    assert_eq!(stopped["content"][0]["text"], "one ");
    for (prompt, reason) in [("[[fail:length]]", "max_tokens"), ("[[fail:refusal]]", "refusal")] {
        assert_eq!(send(&gateway, prompt, json!({})).ok()["stop_reason"], reason);
    }
    let forced = json!({"tools": [{"name": "f"}], "tool_choice": {"type": "any"}});
    let called = send(&gateway, r#"[[call:f {"n":1}]]"#, forced).ok();
    assert_eq!((&called["stop_reason"], &called["content"][0]["input"]), (&json!("tool_use"), &json!({"n": 1})));
}

#[test]
fn a_tool_whose_status_is_failed_is_reported_to_the_model() {
    let gateway = Site::with(&API).up();
    let messages = json!([
        {"role": "user", "content": "look"},
        {"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": "f", "input": {}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "status": "failed"}]},
    ]);
    send(&gateway, "", json!({"messages": messages})).ok();
    assert_eq!(gateway.vendor.only_request().prompt.last_turn().tool_results, ["The tool failed."]);
}

#[test]
fn the_effort_reaches_the_vendor() {
    let gateway = site().up();
    let reply = post(&gateway.owner, MESSAGES, &ask_with("hi", json!({"output_config": {"effort": "high"}})));
    assert_eq!(reply.ok()["capitoline"]["effort"], "high");
    assert_eq!(gateway.vendor.only_request().prompt.effort.as_deref(), Some("high"));
}

#[test]
fn what_cannot_be_honoured_is_refused_by_name() {
    let gateway = Site::with(&API).up();
    let remote = json!({"type": "image", "source": {"type": "url", "url": format!("{}/a.png", gateway.vendor.url())}});
    for (fields, param, word) in [
        (user(&remote), "messages[0].content[0].source", "remote"),
        (user(&json!({"type": "document", "source": {"data": "x"}})), "messages[0].content[0].type", "document"),
        (user(&json!({"type": "image", "source": {"file_id": "f"}})), "messages[0].content[0].source.file_id", "files"),
        (user(&json!({"type": "tool_result", "status": "running"})), "messages[0].content[0].status", "one result"),
        (json!({"tools": [{"type": "web_search_20250305", "name": "web_search"}]}), "tools[0].type", "web_search"),
        (json!({"output_config": {"format": {"type": "json_schema"}}}), "output_config.format.schema", "missing"),
    ] {
        assert!(send(&gateway, "hi", fields).assert_refuses(param).contains(word));
    }
    assert!(gateway.vendor.requests().is_empty());
}

#[test]
fn every_error_has_anthropics_shape() {
    let gateway = Site::with(&API).up();
    let (owner, ask) = (&gateway.owner, chat(API.model, "hi"));
    for (reply, status, kind) in [
        (post(&owner.keyless(), MESSAGES, &ask), 401, "authentication_error"),
        (owner.get(MESSAGES), 405, "invalid_request_error"),
        (owner.begin(MESSAGES, &"{").into(), 400, "invalid_request_error"),
        (post(owner, MESSAGES, &chat("nobody", "hi")), 404, "not_found_error"),
        (post(owner, "/v1/messages/count_tokens", &ask), 404, "not_found_error"),
        (send(&gateway, "[[fail:invalid]]", json!({"stream": true})), 400, "invalid_request_error"),
        (send(&gateway, "[[fail:quota]]", json!({})), 429, "rate_limit_error"),
    ] {
        let body = reply.json();
        assert_eq!((reply.status, &body["type"], &body["error"]["type"]), (status, &json!("error"), &json!(kind)));
        assert_eq!(body["request_id"], reply.header("request-id"));
    }
}
