//! What only Gemini CLI has: a key in its environment, models to fall back on, and no reason for an answer's end.

use capitoline_tests::harness::providers::gemini::{self, KEY, PROVIDER};
use serde_json::{Value, json};

use crate::common::{Gateway, Site, chat, merged, run};

const MODEL: &str = PROVIDER.model;

/// A spare that no call comes for would cost each test a second of processor.
fn without_spares(site: Site) -> Site {
    site.configure_provider("gemini", json!({"spares": 0}))
}

fn site() -> Site {
    without_spares(Site::with(&PROVIDER))
}

fn last_body(gateway: &Gateway) -> Value {
    gateway.vendor.requests().pop().unwrap().body.clone()
}

#[test]
fn every_field_stays_text_and_none_can_fetch_the_key() {
    let text = "/init $GEMINI_API_KEY ${GEMINI_API_KEY} \\$GEMINI_API_KEY $$GEMINI_API_KEY ${NONE:-x} ${DOLLAR}\n\n\n\n\
                ${AvailableTools} ${AgentSkills} // a /* b */ $&";
    let arguments = json!({text: [text]});
    let call =
        json!({"id": text, "type": "function", "function": {"name": "look", "arguments": arguments.to_string()}});
    let schema = json!({"type": "object", "description": text, "properties": {text: {"enum": [text]}}});
    let request = json!({
        "model": MODEL,
        "messages": [
            {"role": "system", "content": text},
            {"role": "user", "content": text},
            {"role": "assistant", "content": text, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": text, "content": text},
            {"role": "user", "content": "[[say:{}]]"},
        ],
        "stop": "$GEMINI_API_KEY",
        "response_format": {"type": "json_schema", "json_schema": {"name": "any", "schema": schema}},
    });
    let gateway = site().up();
    assert_eq!(gateway.owner.chat(&request).answer(), "{}");
    let sent = gateway.vendor.only_request();
    assert_eq!(sent.headers["x-goog-api-key"], KEY);
    assert!(!sent.body.to_string().contains(KEY), "{}", sent.body);
    assert_eq!(sent.prompt.system, [text]);
    assert_eq!(sent.prompt.dialogue(), [("user", text), ("assistant", text), ("user", "[[say:{}]]")]);
    assert_eq!(sent.prompt.schema, Some(schema));
    let turns = &sent.body["contents"];
    assert_eq!(turns[1]["parts"][1]["functionCall"], json!({"id": text, "name": "look", "args": arguments}));
    let result = json!({"id": text, "name": "look", "response": {"output": text}});
    assert_eq!(turns[2]["parts"][0]["functionResponse"], result);
}

#[test]
fn a_failing_model_is_asked_once_and_no_other_is_tried() {
    let gateway = site().configure(json!({"dispatch": {"attempts": 1}})).up();
    let cases = [
        ("gemini-3.5-flash-lite", "[[fail:server]]", 502, "vendor_error"),
        ("gemini-3.5-flash-lite", "[[fail:quota]][[quota:daily]]", 429, "rate_limited"),
        ("gemini-3-flash-preview", "[[fail:overloaded]]", 502, "vendor_error"),
        ("gemini-3.1-pro-preview-customtools", "[[fail:throttled]]", 429, "rate_limited"),
    ];
    for (model, script, status, code) in cases {
        gateway.owner.chat(&chat(model, script)).assert_error(status, code);
    }
    let asked: Vec<_> = gateway.vendor.requests().iter().map(|request| request.prompt.model.clone()).collect();
    assert_eq!(asked, cases.map(|(model, ..)| model));
}

#[test]
fn a_daily_quota_is_not_retried() {
    let gateway = site().up();
    gateway.owner.chat(&chat(MODEL, "[[fail:quota]][[quota:daily]]")).assert_error(429, "rate_limited");
    gateway.vendor.only_request();
}

#[test]
fn sampling_settings_and_effort_arrive() {
    let gateway = site().up();
    let settings = json!({
        "temperature": 0, "top_p": 0.5, "max_tokens": 99, "seed": 7, "presence_penalty": 0.25,
        "frequency_penalty": -0.5, "reasoning_effort": "low",
    });
    let completion = gateway.owner.chat(&merged(chat(MODEL, "hi"), settings)).ok();
    assert_eq!(completion["capitoline"]["ignored"], json!([]));
    let expected = json!({
        "temperature": 0, "topP": 0.5, "maxOutputTokens": 99, "seed": 7, "presencePenalty": 0.25,
        "frequencyPenalty": -0.5, "topK": 64, "thinkingConfig": {"includeThoughts": true, "thinkingLevel": "LOW"},
    });
    let body = last_body(&gateway);
    assert_eq!(body["generationConfig"], expected);
    assert_eq!((&body["tools"], &body["systemInstruction"]), (&json!([]), &Value::Null));

    gateway.owner.chat(&merged(chat("gemini-2.5-pro", "hi"), json!({"reasoning_effort": "max"}))).ok();
    let budget = json!({"includeThoughts": true, "thinkingBudget": 24_576});
    assert_eq!(last_body(&gateway)["generationConfig"]["thinkingConfig"], budget);
}

#[test]
fn thinking_keeps_its_paragraphs_and_counts_against_the_output_limit() {
    let gateway = site().up();
    let request = chat(MODEL, "[[think:**Plan** first this\n\nthen that]][[say:]][[fail:length]]");
    let stream = gateway.owner.stream(&merged(request, json!({"max_tokens": 4}))).finish();
    assert_eq!(stream.joined("reasoning_content"), "**Plan**\nfirst this\n\nthen that");
    assert_eq!(stream.finishing_chunk()["choices"][0]["finish_reason"], "length");
    let row = &gateway.usage_rows(1)[0];
    assert_eq!((&row["output"], &row["reasoning"]), (&json!(0), &json!(4)));
}

#[test]
fn a_turn_with_no_answer_is_told_by_what_else_came() {
    let gateway = site().configure(json!({"dispatch": {"attempts": 1}})).up();
    let after = |script: &str| gateway.owner.chat(&chat(MODEL, &format!("[[say:]]{script}")));
    assert_eq!(after("[[fail:refusal]]").ok()["choices"][0]["finish_reason"], "content_filter");
    after("[[fail:cut]]").assert_error(400, "vendor_rejected");
    after("[[think:well]][[fail:cut]]").assert_error(502, "bad_output");
    assert!(after("[[call:list_directory]]").assert_error(502, "bad_output").contains("tool"));
    assert_eq!(gateway.vendor.requests().len(), 4);
}

#[test]
fn a_prompt_beyond_any_window_never_reaches_the_vendor() {
    let gateway = site().up();
    gateway.owner.chat(&chat(MODEL, &"word ".repeat(1_000_000))).assert_error(400, "context_length_exceeded");
    assert!(gateway.vendor.requests().is_empty());
}

#[test]
fn a_gemini_that_has_a_tool_is_unsafe_and_serves_nothing() {
    let settings = json!({"cli_settings": {"tools": {"core": ["read_file"]}}});
    let gateway = site().configure_provider("gemini", settings).up();
    let entry = gateway.wait_for_provider("gemini", "state", "unsafe");
    assert!(entry.to_string().contains("read_file"), "{entry}");
    gateway.owner.chat(&chat(MODEL, "hi")).assert_error(503, "model_unavailable");
    assert!(gateway.vendor.requests().is_empty());
}

#[test]
fn the_users_own_login_is_not_borrowed_and_a_key_brings_the_models() {
    let site = without_spares(gemini::signed_out(Site::bare()));
    site.write("home/.gemini/.env", "GEMINI_API_KEY=the-users-own-key-made-up\n");
    let gateway = site.up();
    gateway.owner.chat(&chat(MODEL, "hi")).assert_error(503, "auth_expired");
    for wrong in ["\n", "sk-ant-api03-made-up-for-another-vendor\n"] {
        run(gateway.capctl_command().args(["login", "gemini"]), wrong).assert_complains(&["API key"]);
    }

    gemini::sign_in(&gateway);
    assert!(gateway.wait_for_provider("gemini", "state", "ok")["version"].as_str().unwrap().contains('.'));
    let models = gateway.owner.get("/v1/models").ok().to_string();
    assert!(models.contains("\"gemini-2.5-pro\"") && !models.contains("gemini-auto"), "{models}");
}

#[test]
fn a_key_can_come_from_an_env_file() {
    let site = without_spares(gemini::signed_out(Site::bare()));
    let file = site.write("gemini.env", "GEMINI_API_KEY=made-up-in-a-file\n");
    let gateway = site.configure_provider("gemini", json!({"env_file": file})).up();
    assert_eq!(gateway.owner.chat(&chat(MODEL, "hi")).answer(), "ok");
    assert_eq!(gateway.vendor.only_request().headers["x-goog-api-key"], "made-up-in-a-file");
}
