//! Holds the manual's table of what each provider honours, ignores and refuses to what the providers do.

use capitoline_tests::standin::codex::DRAWING;
use serde_json::{Value, json};

use crate::common::*;
use crate::tools::function;

on_every_provider!(each_field_is_treated_as_the_manual_says);

const MANUAL: &str = include_str!("../../docs/api.md");
const PROBE: &str = "a_probe";

/// The fields of a row's request, and what the vendor gets if they are honoured.
fn probe(row: &str) -> (Value, Vec<&'static str>) {
    let user = |content: Value| json!([{"role": "user", "content": content}]);
    let tools = [function(PROBE, json!({"type": "object"}))];
    match row {
        "Images" => {
            let image = json!({"type": "image_url", "image_url": {"url": format!("data:image/png;base64,{DRAWING}")}});
            (json!({"messages": user(json!([image]))}), vec![DRAWING])
        }
        "`response_format`" => {
            let schema = json!({"type": "object", "properties": {PROBE: {"type": "string"}}});
            let format = json!({"type": "json_schema", "json_schema": {"schema": schema}});
            (json!({"messages": user("[[say:{}]]".into()), "response_format": format}), vec![PROBE])
        }
        "`tools`" => (json!({"tools": tools}), vec![PROBE]),
        "A forced `tool_choice`" => {
            let messages = user(format!("[[call:{PROBE}]]").into());
            (json!({"messages": messages, "tools": tools, "tool_choice": "required"}), vec!["Does its job."])
        }
        "`temperature`, `top_p`, `max_tokens`, `seed`, the penalties" => (
            json!({
                "temperature": 0.125, "top_p": 0.375, "max_tokens": 7_654_321, "seed": 1_234_567_891,
                "presence_penalty": 0.625, "frequency_penalty": 0.875,
            }),
            vec![":0.125", ":0.375", ":7654321", ":1234567891", ":0.625", ":0.875"],
        ),
        "Any unknown field" => (json!({"invented": PROBE}), vec![PROBE]),
        "`n` above 1" => (json!({"n": 2}), vec![]),
        "`logprobs`" => (json!({"logprobs": true}), vec![]),
        _ => panic!("the manual's row {row} has no probe"),
    }
}

fn each_field_is_treated_as_the_manual_says(provider: &Provider) {
    let lines = MANUAL.lines().skip_while(|line| !line.starts_with("| | Claude")).take_while(|line| !line.is_empty());
    let table: Vec<Vec<_>> = lines.map(|line| line.split('|').map(str::trim).collect()).collect();
    let title = if provider.name == providers::api::PROVIDER.name { "`api`" } else { provider.name };
    let column = table[0].iter().position(|cell| cell.eq_ignore_ascii_case(title)).unwrap();
    let gateway = Site::with(provider).up();
    for row in &table[2..] {
        let (fields, signs) = probe(row[1]);
        gateway.vendor.forget_requests();
        let reply = gateway.owner.chat(&merged(chat(provider.model, "hi"), fields));
        let sent: String = gateway.vendor.requests().iter().map(|request| request.body.to_string()).collect();
        let arrived = signs.iter().filter(|sign| sent.contains(**sign)).count();
        let ignored = reply.json()["capitoline"]["ignored"].as_array().map(Vec::len);
        let treatment = match (reply.status, ignored) {
            (400, _) if sent.is_empty() => "400",
            (200, Some(0)) if arrived == signs.len() => "honoured",
            (200, Some(named)) if arrived == 0 && named == signs.len() => "ignored",
            _ => panic!("{}: {reply:#?} after {sent}", row[1]),
        };
        assert_eq!(treatment, row[column], "{}", row[1]);
    }
}
