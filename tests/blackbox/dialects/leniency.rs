//! What clients send that is not quite their dialect: it is understood, named as ignored, or refused by name.

use serde_json::{Value, json};

use crate::common::*;
use crate::dialects::{API, GIF, MESSAGES, RESPONSES, post};

const CHAT: &str = "/v1/chat/completions";

fn send(gateway: &Gateway, route: &str, prompt: &str, fields: Value) -> Reply {
    let ask = if route == RESPONSES { json!({"model": API.model, "input": prompt}) } else { chat(API.model, prompt) };
    post(&gateway.owner, route, &merged(ask, fields))
}

fn last_sent(gateway: &Gateway) -> Value {
    gateway.vendor.requests().last().unwrap().body.clone()
}

#[test]
fn every_dialect_takes_a_tool_in_every_form() {
    let gateway = Site::with(&API).up();
    let schema = json!({"type": "object", "properties": {"city": {"type": "string"}}});
    let bare = json!({"type": "function", "name": "f", "parameters": schema});
    for tool in [json!({"name": "f", "input_schema": schema}), json!({"type": "function", "function": bare}), bare] {
        for route in [CHAT, RESPONSES, MESSAGES] {
            let answer = send(&gateway, route, "hi", json!({"tools": [tool]})).ok();
            assert_eq!(last_sent(&gateway)["tools"][0]["function"]["parameters"], schema, "{route} {tool}");
            if route == RESPONSES {
                let repeated = &answer["tools"][0];
                assert_eq!((&repeated["type"], &repeated["parameters"]), (&json!("function"), &schema));
            }
        }
    }
}

#[test]
fn every_dialect_reads_defaults_and_refusals_alike() {
    let gateway = Site::with(&API).up();
    for route in [CHAT, RESPONSES, MESSAGES] {
        for choice in [json!("none"), json!(""), json!({})] {
            let idle = json!({"tool_choice": choice, "thinking": {}, "thread": {}, "n": 1});
            assert_eq!(send(&gateway, route, "hi", idle).ok()["capitoline"]["ignored"], json!([]));
        }
        send(&gateway, route, "hi", json!({"n": 2})).assert_refuses("n");
        let allowed = json!({"tool_choice": {"type": "allowed_tools", "mode": "auto", "tools": []}});
        assert!(send(&gateway, route, "hi", allowed).assert_refuses("tool_choice.type").contains("allowed_tools"));
    }
}

#[test]
fn a_schemas_description_reaches_the_vendor_and_a_stop_does_not_cut_its_json() {
    let gateway = Site::with(&API).up();
    let format = json!({"type": "json_schema", "name": "n", "description": "In French.", "schema": {"type": "object"}});
    let on_chat = json!({"response_format": {"type": "json_schema", "json_schema": format}, "stop": ":"});
    for (route, fields, ignored) in [
        (CHAT, on_chat, json!(["stop"])),
        (RESPONSES, json!({"text": {"format": format}}), json!([])),
        (MESSAGES, json!({"output_config": {"format": format}, "stop_sequences": [":"]}), json!(["stop_sequences"])),
    ] {
        assert_eq!(send(&gateway, route, r#"[[say:{"a":1}]]"#, fields).ok()["capitoline"]["ignored"], ignored);
        assert_eq!(last_sent(&gateway)["response_format"]["json_schema"]["schema"]["description"], "In French.");
    }
}

on_providers!([claude, codex, api]: a_javascript_pattern_reaches_the_vendor);

fn a_javascript_pattern_reaches_the_vendor(provider: &Provider) {
    let gateway = Site::with(provider).up();
    let fields =
        json!({"a": {"type": "string", "pattern": "^(?=x).$"}, "b": {"type": "string", "pattern": r"^[\w-.]+$"}});
    let schema = json!({"type": "object", "properties": fields, "required": ["a", "b"]});
    let format = json!({"response_format": {"type": "json_schema", "json_schema": {"schema": schema}}});
    let reply = gateway.owner.chat(&merged(chat(provider.model, r#"[[say:{"a":"x","b":"y.z"}]]"#), format));
    assert_eq!(reply.answer(), r#"{"a":"x","b":"y.z"}"#);
    let sent = json!(gateway.vendor.only_request().prompt.schema)["properties"].clone();
    assert_eq!(sent["a"], fields["a"]);
    assert!(sent["b"].to_string().contains("w-.]+$"), "{sent}");
}

#[test]
fn an_unknown_nested_field_is_named_once_unless_it_is_empty_or_an_echo() {
    let gateway = Site::with(&API).up();
    let messages = json!([
        {"role": "user", "content": "a", "images": []},
        {"role": "assistant", "content": "b", "audio": null, "annotations": [{"type": "url_citation"}]},
        {"role": "user", "content": [{"type": "text", "text": "c", "tone": "dry"}], "images": [GIF]},
        {"role": "user", "content": "d", "images": [GIF]},
    ]);
    let reply = send(&gateway, CHAT, "", json!({"messages": messages}));
    assert_eq!(reply.ok()["capitoline"]["ignored"], json!(["messages.images", "messages.content.tone"]));
    let many: Value = (0..65).map(|n| (format!("f{n}"), n)).collect();
    send(&gateway, CHAT, "hi", json!({"stream_options": many})).assert_error(400, "bad_request");
}

#[test]
fn an_empty_web_search_and_a_cache_mark_are_named_on_chat() {
    let gateway = Site::with(&API).up();
    let part = json!({"type": "text", "text": "hi", "cache_control": {"type": "ephemeral"}});
    let fields = json!({"messages": [{"role": "user", "content": [part]}], "web_search_options": {}});
    let ignored = send(&gateway, CHAT, "", fields).header("x-capitoline-ignored").to_owned();
    assert_eq!(ignored, "messages.content.cache_control, web_search_options");
}

#[test]
fn an_image_in_a_tools_message_reaches_the_model() {
    let gateway = Site::with(&API).up();
    let image = json!({"type": "image_url", "image_url": {"url": format!("data:image/gif;base64,{GIF}")}});
    let messages = json!([
        {"role": "user", "content": "look"},
        {"role": "assistant", "tool_calls": [{"id": "c", "type": "function", "function": {"name": "f"}}]},
        {"role": "tool", "tool_call_id": "c", "content": [image]},
    ]);
    send(&gateway, CHAT, "", json!({"messages": messages})).ok();
    assert_eq!(gateway.vendor.only_request().prompt.last_turn().images[0].base64, GIF);
}

#[test]
fn a_long_number_in_a_call_keeps_its_digits() {
    let gateway = Site::with(&API).up();
    let arguments = r#"{"n":123456789012345678901234567890}"#;
    let reply = send(&gateway, MESSAGES, &format!("[[call:f {arguments}]]"), json!({"tools": [{"name": "f"}]}));
    assert!(reply.body.contains(&format!(r#""input":{arguments}"#)), "{}", reply.body);
}

#[test]
fn a_refusal_names_its_true_cause() {
    let gateway = Site::with(&API).up();
    let prefill = json!({"messages": [{"role": "user", "content": "a"}, {"role": "assistant", "content": "{"}]});
    assert!(send(&gateway, MESSAGES, "", prefill).assert_refuses("messages").contains("prefill"));
    let file = json!({"input": [{"role": "user", "content": [{"type": "input_image", "file_id": "f"}]}]});
    send(&gateway, RESPONSES, "", file).assert_refuses("input[0].content[0].file_id");
    let hints = |path| gateway.owner.get(path).assert_error(404, "not_found").contains("base URL");
    assert!(hints("/chat/completions") && !hints("/v1/embeddings"));
}
