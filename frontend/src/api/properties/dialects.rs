//! A prompt as a client would write it, in each dialect and in any of the forms that it allows.

use capitoline_properties::Draw;
use capitoline_proto::{Part, Prompt, Role, Turn};
use serde_json::{Value, json};

use crate::api::tools::Dialect;

pub fn write(draw: &mut Draw<'_>, dialect: Dialect, prompt: &Prompt) -> Value {
    let mut body = json!({ "model": "m" });
    let (list, system, schema) = match dialect {
        Dialect::Chat => ("messages", None, "parameters"),
        Dialect::Responses => ("input", draw.flag().then_some("instructions"), "parameters"),
        Dialect::Messages => ("messages", Some("system"), "input_schema"),
    };
    let mut messages: Vec<_> = prompt.turns.iter().flat_map(|turn| messages(draw, dialect, turn)).collect();
    match system {
        Some(field) => body[field] = json!(prompt.system),
        None => messages.insert(0, json!({ "role": draw.pick(&["system", "developer"]), "content": prompt.system })),
    }
    let tools = prompt.tools.iter().map(|tool| {
        let function = json!({ "name": tool.name, "description": tool.description, schema: tree(&tool.parameters) });
        if draw.flag() { json!({ "type": "function", "function": function }) } else { function }
    });
    (body["tools"], body[list]) = (tools.collect(), messages.into());
    body
}

/// A turn's parts may come in one message or in several.
fn messages(draw: &mut Draw<'_>, dialect: Dialect, turn: &Turn) -> Vec<Value> {
    let together = draw.flag();
    let runs = turn.parts.chunk_by(|a, b| together && matches!((a, b), (Part::Text(_), Part::Text(_))));
    runs.map(|run| message(draw, dialect, turn.role, run)).collect()
}

fn message(draw: &mut Draw<'_>, dialect: Dialect, role: Role, parts: &[Part]) -> Value {
    let saying = |content: Value| json!({ "role": role, "content": content });
    match (parts, dialect) {
        ([Part::Text(text)], _) if draw.flag() => saying(json!(text)),
        ([Part::ToolCall(call)], Dialect::Chat) => {
            let function = json!({ "name": call.name, "arguments": call.arguments });
            json!({ "role": role, "tool_calls": [{ "id": call.id, "type": "function", "function": function }] })
        }
        ([Part::ToolCall(call)], Dialect::Responses) => {
            json!({ "type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments })
        }
        ([Part::ToolCall(call)], Dialect::Messages) => {
            saying(json!([{ "type": "tool_use", "id": call.id, "name": call.name, "input": tree(&call.arguments) }]))
        }
        ([Part::ToolResult { call_id, text }], _) => match dialect {
            Dialect::Chat => json!({ "role": "tool", "tool_call_id": call_id, "content": text }),
            Dialect::Responses => json!({ "type": "function_call_output", "call_id": call_id, "output": text }),
            Dialect::Messages => saying(json!([{ "type": "tool_result", "tool_use_id": call_id, "content": text }])),
        },
        _ => {
            let kind = if dialect == Dialect::Responses { "input_text" } else { "text" };
            let texts = parts.iter().filter_map(|part| if let Part::Text(text) = part { Some(text) } else { None });
            saying(texts.map(|text| json!({ "type": kind, "text": text })).collect())
        }
    }
}

fn tree(json: &str) -> Value {
    serde_json::from_str(json).unwrap()
}

/// What the dialects know beyond a plain conversation.
pub fn other_fields() -> Value {
    let schema = json!({ "type": "object", "properties": { "a": { "$ref": "#" } }, "required": ["a"] });
    let format = json!({ "type": "json_schema", "schema": schema, "description": "d" });
    let gif = "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7";
    let url = format!("data:image/gif;base64,{gif}");
    json!([
        { "response_format": { "type": "json_schema", "json_schema": format }, "stop": ["a", ""], "n": 1, "seed": -1 },
        { "text": { "format": format, "verbosity": "low" }, "reasoning": { "effort": "high" }, "truncation": "auto" },
        { "output_config": { "format": format, "effort": "max" }, "stop_sequences": ["a"], "max_tokens": 1 },
        { "tool_choice": { "type": "function", "name": "f" }, "parallel_tool_calls": false, "temperature": 0.5 },
        { "tool_choice": "required", "strict": true, "parameters": schema, "thinking": { "type": "enabled" } },
        { "type": "image_url", "image_url": { "url": url, "detail": "low" } },
        { "type": "input_image", "image_url": url },
        { "type": "image", "source": { "type": "base64", "data": gif }, "cache_control": {} },
        { "type": "thinking", "is_error": true, "refusal": "no", "name": "n" },
        { "content": " ", "text": "\n" },
        ["system", "user", "assistant", "tool", "reasoning", "none", " "],
    ])
}
