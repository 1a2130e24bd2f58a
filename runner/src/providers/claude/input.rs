//! The lines that Claude Code reads.

use capitoline_proto::{Call, Part, Role, Turn};
use serde::Serialize;
use serde_json::{Value, json};

use super::offer;
use crate::providers::tools;

pub const LIST_MODELS: &str = "models";

fn control(id: &str, request: &Value) -> Value {
    json!({ "type": "control_request", "request_id": id, "request": request })
}

/// Costs nothing, and is answered once the process is ready.
pub fn list_models() -> Value {
    control(LIST_MODELS, &json!({ "subtype": "list_models" }))
}

/// Only the first one counts, so it must wait for the call or its opening.
pub fn initialize(call: &Call) -> Value {
    let system: Vec<_> = tools::instructions(&call.prompt).filter(|text| !text.is_empty()).collect();
    let mut request = json!({ "subtype": "initialize", "systemPrompt": [system.join("\n\n")] });
    offer::add_to(&mut request, &call.prompt);
    control("initialize", &request)
}

/// Unlike `set_model`, this spends no request on checking the model.
pub fn settings(call: &Call) -> Value {
    let mut settings = json!({ "model": call.model });
    if let Some(effort) = call.effort {
        settings["effortLevel"] = json!(effort);
    }
    control("settings", &json!({ "subtype": "apply_flag_settings", "settings": settings }))
}

/// A turn of the conversation. Only the one that `asks` is sent on to the vendor, with all before it.
pub fn turn(turn: &Turn, asks: bool) -> impl Serialize {
    let user = turn.role == Role::User;
    Line {
        kind: turn.role,
        client_composed: user.then_some(true),
        should_query: (user && !asks).then_some(false),
        message: Message { role: turn.role, content: turn.parts.iter().map(Block::from).collect() },
    }
}

#[derive(Serialize)]
struct Line<'a> {
    #[serde(rename = "type")]
    kind: Role,
    /// Keeps `@/a/path` and `/command` as text.
    #[serde(skip_serializing_if = "Option::is_none")]
    client_composed: Option<bool>,
    #[serde(rename = "shouldQuery", skip_serializing_if = "Option::is_none")]
    should_query: Option<bool>,
    message: Message<'a>,
}

#[derive(Serialize)]
struct Message<'a> {
    role: Role,
    content: Vec<Block<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block<'a> {
    Text { text: &'a str },
    Image { source: Source<'a> },
    ToolUse { id: String, name: String, input: Value },
    ToolResult { tool_use_id: String, content: &'a str },
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "base64")]
struct Source<'a> {
    media_type: &'static str,
    data: &'a str,
}

impl<'a> From<&'a Part> for Block<'a> {
    fn from(part: &'a Part) -> Self {
        match part {
            Part::Text(text) => Self::Text { text },
            Part::Image(image) => Self::Image { source: Source { media_type: image.mime.into(), data: &image.base64 } },
            Part::ToolCall(call) => Self::ToolUse {
                id: plain_id(&call.id),
                name: offer::alias(&call.name),
                input: serde_json::from_str(&call.arguments).unwrap_or_default(),
            },
            Part::ToolResult { call_id, text } => Self::ToolResult { tool_use_id: plain_id(call_id), content: text },
        }
    }
}

/// Anthropic takes only letters, digits, `_` and `-` in an id, and other vendors make ids such as `functions.f:0`.
/// `-` marks an escape, and is escaped itself, so that no two ids become one.
fn plain_id(id: &str) -> String {
    if id.is_empty() {
        return "-".into();
    }
    let mut plain = String::with_capacity(id.len());
    for letter in id.chars() {
        match letter {
            'a'..='z' | 'A'..='Z' | '0'..='9' | '_' => plain.push(letter),
            _ => plain.extend(["-", &format!("{:x}", u32::from(letter)), "-"]),
        }
    }
    plain
}

#[cfg(test)]
mod tests {
    use capitoline_proto::ToolCall;

    use super::*;

    #[test]
    fn a_past_call_and_its_result_share_an_id_that_anthropic_takes() {
        let sent = |id: &str| {
            let call = Part::ToolCall(ToolCall { id: id.into(), ..ToolCall::default() });
            let result = Part::ToolResult { call_id: id.into(), text: String::new() };
            let id = json!(Block::from(&call))["id"].clone();
            assert_eq!(id, json!(Block::from(&result))["tool_use_id"]);
            id
        };
        assert_eq!(
            ["toolu_1", "functions.f:0", "a.", "a-2e-", ""].map(sent),
            ["toolu_1", "functions-2e-f-3a-0", "a-2e-", "a-2d-2e-2d-", "-"]
        );
    }
}
