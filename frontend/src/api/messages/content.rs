//! The system prompt and the messages of a Messages request.

use capitoline_proto::{Part, Role};
use schemars::JsonSchema;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::value::RawValue;

use crate::{
    api::{
        reader::{self, Reader, required},
        wire::TextOr,
    },
    error::{ApiError, excerpt},
};

#[derive(Deserialize, JsonSchema)]
pub struct InputMessage {
    role: Speaker,
    content: TextOr<InputBlock>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Speaker {
    System,
    User,
    Assistant,
}

/// A block of any type. Each type has only some of the fields.
#[derive(Default, Deserialize, JsonSchema)]
pub struct InputBlock {
    #[serde(rename = "type")]
    kind: String,
    text: Option<String>,
    source: Option<Source>,
    id: Option<String>,
    name: Option<String>,
    #[schemars(with = "Option<serde_json::Value>")]
    input: Option<Box<RawValue>>,
    tool_use_id: Option<String>,
    content: Option<TextOr<InputBlock>>,
    is_error: Option<bool>,
    status: Option<String>,
    #[schemars(with = "Option<serde_json::Value>")]
    cache_control: Option<IgnoredAny>,
}

impl From<String> for InputBlock {
    fn from(text: String) -> Self {
        Self { kind: "text".into(), text: Some(text), ..Self::default() }
    }
}

#[derive(Deserialize, JsonSchema)]
struct Source {
    data: Option<String>,
    url: Option<String>,
    /// Refused.
    file_id: Option<String>,
}

pub async fn read(
    reader: &mut Reader<'_>,
    system: Option<TextOr<InputBlock>>,
    messages: Vec<InputMessage>,
) -> Result<(), ApiError> {
    if let Some(content) = system {
        message(reader, InputMessage { role: Speaker::System, content }, "system").await?;
    }
    for (index, each) in messages.into_iter().enumerate() {
        message(reader, each, &format!("messages[{index}].content")).await?;
    }
    if reader.conversation.ends_with_assistant() {
        return Err(ApiError::field("messages", "an assistant's prefill is not supported; end with a user's message"));
    }
    Ok(())
}

async fn message(reader: &mut Reader<'_>, message: InputMessage, param: &str) -> Result<(), ApiError> {
    let mut parts = Vec::new();
    for (place, block) in message.content.into_list().into_iter().enumerate() {
        let param = format!("{param}[{place}]");
        note_cache_control(reader, &block);
        match (block.kind.as_str(), message.role) {
            ("thinking" | "redacted_thinking", Speaker::Assistant) => reader.ignore("messages.thinking"),
            ("tool_use", Speaker::Assistant) => {
                let (id, name) = (required(block.id, &param, "id")?, required(block.name, &param, "name")?);
                parts
                    .push(reader::past_call(id, name, block.input.map(|json| json.get().into()), || param + ".input")?);
            }
            ("tool_result", Speaker::User) => parts.extend(tool_result(reader, block, &param).await?),
            (_, role) => parts.push(plain(reader, block, role, &param).await?),
        }
    }
    match message.role {
        Speaker::System => reader.conversation.instruct(reader::joined(parts)),
        Speaker::User => reader.conversation.say(Role::User, parts),
        Speaker::Assistant => reader.conversation.say(Role::Assistant, parts),
    }
    Ok(())
}

async fn tool_result(reader: &mut Reader<'_>, block: InputBlock, param: &str) -> Result<Vec<Part>, ApiError> {
    let failed = match block.status.as_deref() {
        None | Some("" | "completed") => block.is_error == Some(true),
        Some("failed") => true,
        Some(_) => {
            return Err(ApiError::field(format!("{param}.status"), "a call has one result: completed or failed"));
        }
    };
    // Only one vendor has a flag for this, so every model is told in words.
    let mut parts = Vec::from_iter(failed.then(|| Part::Text("The tool failed.".into())));
    for (place, inner) in block.content.map(TextOr::into_list).into_iter().flatten().enumerate() {
        note_cache_control(reader, &inner);
        parts.push(plain(reader, inner, Speaker::User, &format!("{param}.content[{place}]")).await?);
    }
    Ok(reader::tool_result(required(block.tool_use_id, param, "tool_use_id")?, parts))
}

async fn plain(reader: &mut Reader<'_>, block: InputBlock, role: Speaker, param: &str) -> Result<Part, ApiError> {
    match (block.kind.as_str(), role) {
        ("text", _) => required(block.text, param, "text").map(Part::Text),
        ("image", Speaker::User) => match (required(block.source, param, "source")?, format!("{param}.source")) {
            (Source { file_id: Some(_), .. }, param) => {
                Err(ApiError::field(param + ".file_id", "files are not kept; send base64 in data"))
            }
            (Source { url: Some(url), .. }, param) => reader.image_from_url(&url, &param).await,
            (Source { data, .. }, param) => reader.image_from_base64(&required(data, &param, "data")?, &param).await,
        },
        (kind, _) => {
            let taken = "a user sends text, image and tool_result; an assistant text, thinking and tool_use";
            Err(ApiError::field(
                format!("{param}.type"),
                format!("{} is not supported here: {taken}", excerpt(kind, 40)),
            ))
        }
    }
}

fn note_cache_control(reader: &mut Reader<'_>, block: &InputBlock) {
    if block.cache_control.is_some() {
        reader.ignore("cache_control");
    }
}
