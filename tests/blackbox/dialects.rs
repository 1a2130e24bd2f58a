//! What the Responses and Messages dialects have in common: their SDKs, councils, and keeping a silent stream alive.

mod leniency;

use std::io::{BufRead, BufReader};

use capitoline_tests::standin::Rule;
use serde_json::{Value, json};

pub use capitoline_tests::harness::providers::api::PROVIDER as API;

use crate::common::*;

pub const RESPONSES: &str = "/v1/responses";
pub const MESSAGES: &str = "/v1/messages";
/// One pixel.
pub const GIF: &str = "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7";

on_providers!([claude, codex, api]: the_openai_sdk_works_through_responses, the_anthropic_sdk_works_through_messages);

pub fn post(client: &Client, route: &str, body: &Value) -> Reply {
    client.begin(route, body).into()
}

/// The data of each event of a whole stream, whose name must be its type.
pub fn events(client: &Client, route: &str, body: Value) -> Vec<Value> {
    let reply = post(client, route, &merged(body, json!({"stream": true})));
    assert_eq!(reply.status, 200, "{reply:#?}");
    let frames = reply.body.split("\n\n").filter_map(|frame| frame.strip_prefix("event: ")?.split_once("\ndata: "));
    let parse = |(name, data)| {
        let event: Value = serde_json::from_str(data).unwrap();
        assert_eq!(event["type"], name);
        event
    };
    frames.map(parse).collect()
}

/// The strings at a JSON pointer in events of one type, joined.
pub fn joined(events: &[Value], kind: &str, pointer: &str) -> String {
    events.iter().filter(|event| event["type"] == kind).filter_map(|event| event.pointer(pointer)?.as_str()).collect()
}

fn drive(provider: &Provider, dialect: &str) {
    let gateway = Site::with(provider).up();
    let mut python = gateway.command(paths::tool("python/bin/python"));
    python.args(["-B", concat!(env!("CARGO_MANIFEST_DIR"), "/clients/dialects.py"), dialect, provider.model]);
    run(python.args([&gateway.owner.url, gateway.owner.key.as_ref().unwrap()]), "").output();
    let requests = gateway.vendor.requests();
    let results = requests.iter().flat_map(|request| &request.prompt.turns).flat_map(|turn| &turn.tool_results);
    assert_eq!(results.collect::<Vec<_>>(), ["sunny", "sunny"]);
}

fn the_openai_sdk_works_through_responses(provider: &Provider) {
    drive(provider, "responses");
}

fn the_anthropic_sdk_works_through_messages(provider: &Provider) {
    drive(provider, "messages");
}

#[test]
fn a_silent_stream_sends_comments_on_responses_and_pings_on_messages() {
    let gateway = Site::with(&API).configure(json!({"server": {"keepalive_s": 0.05}})).up();
    let ask = json!({"model": API.model, "input": "[[hold:0]]"});
    for (route, ask, beat) in
        [(RESPONSES, ask, ": keep-alive"), (MESSAGES, chat(API.model, "[[hold:0]]"), "event: ping")]
    {
        let stream = BufReader::new(gateway.owner.begin(route, &merged(ask, json!({"stream": true}))));
        assert_eq!(stream.lines().map(Result::unwrap).filter(|line| line == beat).take(2).count(), 2);
    }
}

#[test]
fn a_council_shows_its_progress_and_its_record() {
    let gateway = council::site_with_roster().up();
    gateway.vendor.script(Rule::new("[[say:the answer]]"));
    let seen = events(&gateway.owner, RESPONSES, json!({"model": "capitoline-fast", "input": "Why?"}));
    assert_ne!(joined(&seen, "response.reasoning_summary_text.delta", "/delta"), "");
    assert_eq!(joined(&seen, "response.output_text.delta", "/delta"), "the answer");
    assert_eq!(seen.last().unwrap()["response"]["capitoline"]["council"]["shape"], "fast");

    for (thinking, kind, progress) in
        [("adaptive", "content_block_delta", "/delta/thinking"), ("disabled", "ping", "/capitoline/stage")]
    {
        let ask = merged(chat("capitoline-fast", "Why?"), json!({"thinking": {"type": thinking}}));
        let seen = events(&gateway.owner, MESSAGES, ask);
        assert_ne!(joined(&seen, kind, progress), "");
        assert_eq!(joined(&seen, "content_block_delta", "/delta/text"), "the answer");
        assert_eq!(joined(&seen, "message_delta", "/capitoline/council/shape"), "fast");
    }
}

#[test]
fn tools_that_are_only_offered_never_stop_an_answer() {
    let provider = &providers::antigravity::PROVIDER;
    let gateway = Site::with(provider).up();
    let tools =
        |fields: Value| (0..28).map(|n| merged(json!({"name": format!("f{n}")}), fields.clone())).collect::<Value>();
    let schema = json!({"anyOf": [{"type": "object"}]});
    let functions = tools(json!({"type": "function", "parameters": schema}));
    let responses = json!({"model": provider.model, "input": "hi", "tools": functions});
    let messages = merged(chat(provider.model, "hi"), json!({"tools": tools(json!({"input_schema": schema}))}));
    for (route, ask) in [(RESPONSES, responses), (MESSAGES, messages)] {
        assert_eq!(post(&gateway.owner, route, &ask).ok()["capitoline"]["ignored"], json!(["tools"]));
    }
}
