//! `/mcp`, message by message. `mcp_clients` has the real clients.

use std::io::{BufRead, BufReader};

use capitoline_tests::standin::Rule;
use image::ImageFormat;
use reqwest::Method;
use reqwest::blocking::Response;
use serde_json::{Value, json};

use crate::common::*;
use crate::content::{data_url, picture};
use crate::council_losses::{SERVERS, panel};

const OLDEST: &str = "2025-03-26";
/// It has no handshake, and takes another way through the transport.
const NEWEST: &str = "2026-07-28";

fn send(client: &Client, revision: &str, tool: &str, mut params: Value) -> Response {
    params["name"] = tool.into();
    let mut request = client.request(Method::POST, "/mcp").header("mcp-protocol-version", revision);
    if revision == NEWEST {
        params["_meta"]["io.modelcontextprotocol/protocolVersion"] = revision.into();
        params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = json!({});
        request = request.header("mcp-method", "tools/call").header("mcp-name", tool);
    }
    let message = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
    request.header("accept", "application/json, text/event-stream").json(&message).send().unwrap()
}

fn lines(response: Response) -> impl Iterator<Item = String> {
    assert_eq!(response.headers()["content-type"], "text/event-stream", "{response:#?}");
    BufReader::new(response).lines().map(Result::unwrap)
}

fn messages(lines: impl Iterator<Item = String>) -> impl Iterator<Item = Value> {
    lines.filter_map(|line| Some(serde_json::from_str(line.strip_prefix("data: ")?).unwrap()))
}

pub fn call(client: &Client, tool: &str, arguments: &Value) -> Value {
    messages(lines(send(client, OLDEST, tool, json!({"arguments": arguments})))).last().unwrap()["result"].take()
}

fn question(prompt: &str) -> Value {
    json!({"model": MODEL, "prompt": prompt})
}

#[track_caller]
fn assert_fails(result: &Value, start: &str) {
    let text = result["content"][0]["text"].as_str().unwrap();
    assert!(result["isError"] == true && text.starts_with(start), "expected {start:?} in {result:#}");
}

#[test]
fn every_argument_of_ask_model_reaches_the_model() {
    let (gateway, png) = (site().up(), picture(ImageFormat::Png));
    let images = json!([png.base64, data_url(&png), {"type": "image", "data": png.base64, "mimeType": "image/png"}]);
    let arguments = json!({"system": "Be brief.", "effort": "high", "images": images});
    let result = call(&gateway.owner, "ask_model", &merged(question("[[say:Ave.]]"), arguments));
    assert_eq!(result["content"], json!([{"type": "text", "text": "Ave."}]));
    let prompt = &gateway.vendor.only_request().prompt;
    assert!(prompt.mentions("Be brief.") && prompt.effort.as_deref() == Some("high"), "{prompt:#?}");
    assert_eq!(prompt.last_turn().images.iter().filter(|image| image.base64 == png.base64).count(), 3);
}

#[test]
fn a_bad_argument_is_named_and_costs_nothing() {
    let gateway = site().up();
    for (arguments, start) in [
        (json!({"prompt": " "}), "bad_request: prompt: "),
        (json!({"prompt": 7}), "bad_request: prompt: "),
        (json!({"effort": "heroic"}), "bad_request: effort: "),
        (json!({"temperature": 0}), "bad_request: temperature: "),
        (json!({"images": [format!("{}/a.png", gateway.vendor.url())]}), "bad_request: images[0]: a remote image"),
        (json!({"images": [7]}), "bad_request: images[0]: "),
        (json!({"model": "nobody"}), "unknown_model: "),
    ] {
        assert_fails(&call(&gateway.owner, "ask_model", &merged(question("hi"), arguments)), start);
    }
    assert_fails(&call(&gateway.owner, "generate_image", &json!({"prompt": "a dot"})), "model_unavailable: ");
    assert_fails(&call(&gateway.owner, "ask_council", &json!({"question": ""})), "bad_request: question: ");
    assert_fails(&call(&gateway.owner, "ask_council", &json!({"question": "hi", "council": MODEL})), "unknown_model: ");
    let unknown = messages(lines(send(&gateway.owner, OLDEST, "ask_oracle", json!({})))).last().unwrap();
    assert_eq!(unknown["error"]["code"], -32602);
    assert!(gateway.vendor.requests().is_empty());
}

#[test]
fn a_cut_answer_a_refusal_and_a_spent_quota_each_say_so() {
    let gateway = Site::with(&providers::api::PROVIDER).up();
    let model = providers::api::PROVIDER.model;
    let ask = |prompt| call(&gateway.owner, "ask_model", &json!({"model": model, "prompt": prompt}));
    let cut = ask("[[say:half]][[fail:length]]");
    assert_eq!(cut["structuredContent"]["text"], "half");
    assert!(cut["structuredContent"]["warnings"][0].as_str().unwrap().contains("cut"), "{cut:#}");
    assert_fails(&ask("[[fail:refusal]]"), "vendor_rejected: ");
    assert_fails(&ask("[[fail:quota]]"), "rate_limited: ");

    let listing = call(&gateway.owner, "list_models", &json!({}));
    let entry =
        listing["structuredContent"]["models"].as_array().unwrap().iter().find(|it| it["name"] == model).unwrap();
    assert!(entry["available"] == false && entry["reason"].as_str().unwrap().starts_with("rate_limited"), "{entry}");
}

#[test]
fn a_councils_dissent_is_in_the_text_and_a_low_effort_skips_the_ranking() {
    let gateway = council::site_with_roster().up();
    gateway.vendor.script(Rule::new("[[say:a wrong answer]]").for_model("fable"));
    let ranked = call(&gateway.owner, "ask_council", &json!({"question": "Why?"}));
    assert_eq!(ranked["content"].to_string().matches("disputes the answer of claude-fable").count(), 3, "{ranked:#}");
    let fast = call(&gateway.owner, "ask_council", &json!({"question": "Why?", "effort": "low"}));
    assert_eq!(fast["structuredContent"]["council"]["calls"], 5, "{fast:#}");
}

#[test]
fn a_followed_council_takes_no_chore_replaces_a_broken_judge_and_warns_of_abstentions() {
    let gateway = panel(SERVERS, &["local-haiku", "local-judge"], json!({})).up();
    gateway.vendor.script(Rule::new("[[say:half a]][[fail:cut]]").for_model("haiku"));
    gateway.vendor.script(Rule::new("[[ballot:no]]").for_model("fair"));
    let params =
        json!({"arguments": {"council": "panel", "question": "### Task: why?"}, "_meta": {"progressToken": 1}});
    let result = messages(lines(send(&gateway.owner, NEWEST, "ask_council", params))).last().unwrap()["result"].take();
    assert_eq!(result["structuredContent"]["synthesis"], "the synthesis", "{result:#}");
    assert_eq!(result["structuredContent"]["warnings"], json!(["local-fair cast no ballot: its reply holds no JSON"]));
    let as_a_model = call(&gateway.owner, "ask_model", &json!({"model": "panel", "prompt": "Why?"}));
    assert_fails(&as_a_model, "bad_request: model: panel is a council, and costs several calls; use ask_council");
}

#[test]
fn it_takes_a_key_under_any_host_name_and_no_foreign_origin() {
    let gateway = site().up();
    let list = |client: &Client| Reply::from(send(client, OLDEST, "list_models", json!({})));
    list(&gateway.owner.keyless()).assert_error(401, "unauthorized");
    let tunnelled = gateway.owner.with_header("host", "ai.example.com");
    assert!(list(&tunnelled).body.contains(MODEL));
    assert!(list(&tunnelled.with_header("origin", "https://ai.example.com")).body.contains(MODEL));
    list(&tunnelled.with_header("origin", "https://other.example.com")).assert_error(403, "forbidden");
    assert_eq!(gateway.owner.get("/mcp").status, 405);

    let limited = gateway.new_caller(&["guest", "--models", "codex-*"]);
    assert!(!list(&limited).body.contains(MODEL));
    assert_fails(&call(&limited, "ask_model", &question("hi")), "forbidden: ");
}

#[test]
fn a_bad_header_is_refused_as_on_any_route() {
    let gateway = Site::bare().up();
    let unaccepting = Reply::from(gateway.owner.begin("/mcp", &json!({})));
    assert!(unaccepting.assert_error(406, "bad_request").contains("text/event-stream"));
    let outdated = Reply::from(send(&gateway.owner, "2020-01-01", "list_models", json!({})));
    assert!(outdated.assert_error(400, "bad_request").contains("2020-01-01"));
}

#[test]
fn the_body_limit_is_the_gateways_own() {
    let gateway = site().configure(json!({"limits": {"body_bytes": 6 << 20}})).up();
    let padded = |padding: Value| {
        Reply::from(send(&gateway.owner, OLDEST, "list_models", json!({"_meta": {"padding": padding}})))
    };
    assert!(padded("x".repeat(5 << 20).into()).body.contains(MODEL));
    assert!(padded("x".repeat(6 << 20).into()).assert_error(413, "bad_request").contains("limits.body_bytes"));
    assert!(padded(vec![0; 50_000].into()).assert_error(413, "bad_request").contains("JSON values"));
}

#[test]
fn a_silent_call_sends_keep_alives_and_then_its_answer() {
    for revision in [OLDEST, NEWEST] {
        let gateway = site().configure(json!({"server": {"keepalive_s": 0.05}})).up();
        let mut lines = lines(send(&gateway.owner, revision, "ask_model", json!({"arguments": question(HELD)})));
        assert_eq!(lines.by_ref().filter(|line| line.starts_with(':')).take(3).count(), 3);
        gateway.vendor.release();
        assert_eq!(messages(lines).last().unwrap()["result"]["content"][0]["text"], "one two");
    }
}

#[test]
fn a_slow_call_goes_on_reporting_progress() {
    let gateway = site().up();
    let params = json!({"arguments": question(HELD), "_meta": {"progressToken": "mine"}});
    let mut messages = messages(lines(send(&gateway.owner, NEWEST, "ask_model", params)));
    for count in [1.0, 2.0] {
        let report = messages.next().unwrap()["params"].take();
        assert!(report["progressToken"] == "mine" && report["progress"] == count, "{report}");
    }
    gateway.vendor.release();
    assert_eq!(messages.last().unwrap()["result"]["content"][0]["text"], "one two");
}

#[test]
fn a_disconnect_stops_the_call() {
    let site = site().configure(json!({"server": {"keepalive_s": 0.05}}));
    let gateway = site.configure_provider(PROVIDER_ID, json!({"spares": 0})).up();
    for (earlier, revision) in [OLDEST, NEWEST].into_iter().enumerate() {
        let response = send(&gateway.owner, revision, "ask_model", json!({"arguments": question(HELD)}));
        wait_until("the call to reach the vendor", || gateway.vendor.requests().len() > earlier);
        drop(response);
        gateway.wait_for_provider(PROVIDER_ID, "active", 0);
        wait_until("the CLI to end", || gateway.cli_processes().is_empty());
    }
}

#[test]
fn a_cancellation_spares_a_call_that_may_be_another_clients() {
    let gateway = Site::with(&providers::api::PROVIDER).up();
    let params = json!({"arguments": {"model": providers::api::PROVIDER.model, "prompt": HELD}});
    let call = send(&gateway.owner, OLDEST, "ask_model", params);
    let cancellation = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}});
    let client = gateway.owner.with_header("accept", "application/json, text/event-stream");
    assert_eq!(client.request(Method::POST, "/mcp").json(&cancellation).send().unwrap().status(), 202);
    wait_until("the call to reach the vendor", || gateway.vendor.requests().len() == 1);
    gateway.vendor.release();
    assert_eq!(messages(lines(call)).last().unwrap()["result"]["content"][0]["text"], "one two");
}
