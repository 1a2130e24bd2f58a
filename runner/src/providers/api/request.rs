//! A call as a chat request.

use capitoline_proto::{Call, Output, Part, Prompt, ToolChoice, Turn};
use serde_json::{Value, json};
use url::Url;

use crate::providers::tools::Declared;

/// What Google tells clients to put on a tool call that comes without its signature.
pub const NO_SIGNATURE: &str = "skip_thought_signature_validator";

pub fn request(call: &Call, server: &Url) -> Value {
    let (prompt, sampling) = (&*call.prompt, &call.prompt.sampling);
    let system = (!prompt.system.is_empty()).then(|| json!({ "role": "system", "content": prompt.system }));
    let fields = [
        ("model", json!(call.model)),
        ("messages", system.into_iter().chain(prompt.turns.iter().flat_map(|turn| messages(turn, server))).collect()),
        ("stream", json!(true)),
        ("stream_options", json!({ "include_usage": true })),
        ("reasoning_effort", json!(call.effort)),
        ("temperature", json!(sampling.temperature)),
        ("top_p", json!(sampling.top_p)),
        (output_limit_field(server), json!(sampling.max_tokens)),
        ("seed", json!(sampling.seed)),
        ("presence_penalty", json!(sampling.presence_penalty)),
        ("frequency_penalty", json!(sampling.frequency_penalty)),
        ("response_format", response_format(&prompt.output)),
        ("tools", tools(prompt)),
        // llama.cpp ignores a choice by name, so that tool is offered alone instead.
        ("tool_choice", json!((prompt.tool_choice != ToolChoice::Auto).then_some("required"))),
        ("parallel_tool_calls", json!(prompt.one_call.then_some(false))),
    ];
    fields.into_iter().filter(|(_, value)| !value.is_null()).collect()
}

/// OpenAI's reasoning models refuse the old name, and other servers ignore the new one.
fn output_limit_field(server: &Url) -> &'static str {
    if is_under(server, ".openai.com") || is_under(server, ".azure.com") {
        "max_completion_tokens"
    } else {
        "max_tokens"
    }
}

fn is_under(server: &Url, domain: &str) -> bool {
    server.domain().is_some_and(|host| host.ends_with(domain))
}

/// Each tool result is a message of its own, and they come first.
fn messages(turn: &Turn, server: &Url) -> Vec<Value> {
    let (mut messages, mut content, mut calls) = (Vec::new(), Vec::new(), Vec::new());
    for part in &turn.parts {
        match part {
            Part::Text(text) => content.push(json!({ "type": "text", "text": text })),
            Part::Image(image) => {
                content.push(json!({ "type": "image_url", "image_url": { "url": image.data_url() } }));
            }
            Part::ToolCall(call) => calls.push(json!({
                "id": call.id, "type": "function", "function": { "name": call.name, "arguments": call.arguments },
            })),
            Part::ToolResult { call_id, text } => {
                messages.push(json!({ "role": "tool", "tool_call_id": call_id, "content": text }));
            }
        }
    }
    let mut message = json!({ "role": turn.role });
    message["content"] = match content.as_mut_slice() {
        [] if calls.is_empty() => return messages,
        [] => Value::Null,
        // Some servers take a plain string only.
        [only] if only["type"] == "text" => only["text"].take(),
        _ => content.into(),
    };
    if let Some(first) = calls.first_mut() {
        // Gemini refuses a turn whose first call has no signature, and other servers a field that they do not know.
        if is_under(server, ".googleapis.com") {
            first["extra_content"] = json!({ "google": { "thought_signature": NO_SIGNATURE } });
        }
        message["tool_calls"] = calls.into();
    }
    messages.push(message);
    messages
}

fn response_format(output: &Output) -> Value {
    let Output::Json(schema) = output else { return Value::Null };
    let schema: Value = serde_json::from_str(schema).unwrap_or_default();
    // More servers know this than know schemas.
    if schema == json!({ "type": "object" }) {
        return json!({ "type": "json_object" });
    }
    json!({ "type": "json_schema", "json_schema": { "name": "answer", "schema": schema } })
}

fn tools(prompt: &Prompt) -> Value {
    let tools = prompt.callable().map(|tool| {
        let Declared { description, schema } = Declared::new(tool);
        let mut function = json!({ "name": tool.name, "description": description, "parameters": schema });
        if tool.strict {
            function["strict"] = true.into();
        }
        json!({ "type": "function", "function": function })
    });
    if prompt.tools.is_empty() { Value::Null } else { tools.collect() }
}

#[cfg(test)]
mod tests {
    use capitoline_proto::{Role, ToolCall};

    use super::*;

    #[test]
    fn only_google_is_sent_a_signature_with_an_earlier_tool_call() {
        let call = Part::ToolCall(ToolCall { id: "c".into(), name: "f".into(), arguments: "{}".into() });
        let turn = Turn { role: Role::Assistant, parts: vec![call] };
        let extra = |url: &str| messages(&turn, &url.parse().unwrap())[0]["tool_calls"][0]["extra_content"].clone();
        assert_eq!(extra("https://generativelanguage.googleapis.com/")["google"]["thought_signature"], NO_SIGNATURE);
        assert_eq!(extra("http://localhost/"), Value::Null);
    }
}
