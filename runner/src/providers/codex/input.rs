//! The lines that Codex reads.

use capitoline_proto::{Call, Output, Part, Prompt, Role, Turn};
use serde_json::{Value, json};

use super::offer;
use crate::providers::tools;

/// The ids of the requests whose results are read.
pub const THREAD: &str = "thread";
pub const QUESTION: &str = "question";

const DRAW: &str = "The user's message describes an image. Make it with exactly one call of the image tool, passing \
                    the description on faithfully. Ask nothing.";

pub fn request(id: &str, method: &str, params: &Value) -> Value {
    json!({ "id": id, "method": method, "params": params })
}

pub fn greeting() -> [Value; 2] {
    let client = json!({ "name": "capitoline", "version": env!("CARGO_PKG_VERSION") });
    let params = json!({ "clientInfo": client, "capabilities": { "experimentalApi": true } });
    [request("hello", "initialize", &params), json!({ "method": "initialized" })]
}

/// A thread with no tools, no instructions and no access to files, which is never saved.
pub fn plain_thread() -> Value {
    let params = json!({
        "ephemeral": true, "approvalPolicy": "never", "sandbox": "read-only", "baseInstructions": "", "environments": [],
    });
    request(THREAD, "thread/start", &params)
}

/// Tools belong to a thread, so a call that has any cannot use the plain one.
pub fn needs_own_thread(prompt: &Prompt) -> bool {
    prompt.output == Output::Image || !prompt.tools.is_empty()
}

pub fn own_thread(prompt: &Prompt) -> Value {
    let (field, value) = match prompt.output {
        Output::Image => ("config", json!({ "features.image_generation": true })),
        _ => ("dynamicTools", prompt.callable().map(offer::tool).collect()),
    };
    let mut thread = plain_thread();
    thread["params"][field] = value;
    // Nothing else marks the last of several calls, or gives the usage before they are answered.
    thread["params"]["experimentalRawEvents"] = true.into();
    thread
}

/// The whole conversation, its last turn too: as a turn's input, `$name` would pull in a skill.
pub fn history(thread: &str, prompt: &Prompt) -> Value {
    let draw = (prompt.output == Output::Image).then_some(DRAW);
    let instructions = tools::instructions(prompt).chain(draw).filter(|text| !text.is_empty());
    // Codex drops a `system` message.
    let instructions =
        instructions.map(|text| message("developer", vec![json!({ "type": "input_text", "text": text })]));
    let mut request = request("history", "thread/inject_items", &json!({ "threadId": thread }));
    request["params"]["items"] = instructions.chain(prompt.turns.iter().flat_map(items)).collect();
    request
}

/// Text and images that follow each other make one message; a tool call or result stands alone.
fn items(turn: &Turn) -> impl Iterator<Item = Value> {
    let is_content = |part: &Part| matches!(part, Part::Text(_) | Part::Image(_));
    turn.parts.chunk_by(move |a, b| is_content(a) && is_content(b)).map(move |run| match run {
        [alone] if !is_content(alone) => item(turn.role, alone),
        _ => message(&turn.role.to_string(), run.iter().map(|part| item(turn.role, part)).collect()),
    })
}

fn item(role: Role, part: &Part) -> Value {
    match part {
        Part::Text(text) if role == Role::User => json!({ "type": "input_text", "text": text }),
        Part::Text(text) => json!({ "type": "output_text", "text": text }),
        Part::Image(image) => json!({ "type": "input_image", "image_url": image.data_url() }),
        Part::ToolCall(call) => {
            json!({ "type": "function_call", "call_id": call.id, "name": offer::alias(&call.name), "arguments": call.arguments })
        }
        Part::ToolResult { call_id, text } => {
            json!({ "type": "function_call_output", "call_id": call_id, "output": text })
        }
    }
}

fn message(role: &str, content: Vec<Value>) -> Value {
    Value::from_iter([("type", "message".into()), ("role", role.into()), ("content", Value::Array(content))])
}

pub fn turn(thread: &str, call: &Call) -> Value {
    let mut params =
        json!({ "threadId": thread, "input": [], "model": call.model, "effort": call.effort, "summary": "auto" });
    if let Output::Json(text) = &call.prompt.output {
        params["outputSchema"] = serde_json::from_str(text).unwrap_or_default();
    }
    request("turn", "turn/start", &params)
}
