//! A chat request's messages.

use capitoline_proto::{Part, Role};
use schemars::JsonSchema;
use serde::{Deserialize, de::IgnoredAny};

use crate::{
    api::{
        reader::{Reader, joined, past_call, tool_result},
        wire::TextOr,
    },
    error::{ApiError, excerpt},
};

#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "ChatMessage")]
pub struct Message {
    role: Speaker,
    content: Option<TextOr<Content>>,
    name: Option<String>,
    refusal: Option<String>,
    tool_calls: Option<Vec<PastCall>>,
    tool_call_id: Option<String>,
    #[schemars(with = "Option<serde_json::Value>")]
    function_call: Option<IgnoredAny>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Speaker {
    System,
    Developer,
    User,
    Assistant,
    Tool,
}

#[derive(Deserialize, JsonSchema)]
struct Content {
    #[serde(rename = "type")]
    kind: String,
    #[serde(alias = "refusal")]
    text: Option<String>,
    image_url: Option<ImageUrl>,
}

impl From<String> for Content {
    fn from(text: String) -> Self {
        Self { kind: "text".into(), text: Some(text), image_url: None }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected an object with a url")]
enum ImageUrl {
    Bare(String),
    Full { url: String, detail: Option<String> },
}

#[derive(Deserialize, JsonSchema)]
struct PastCall {
    id: String,
    function: Function,
}

#[derive(Deserialize, JsonSchema)]
struct Function {
    name: String,
    arguments: Option<String>,
}

pub async fn read(reader: &mut Reader<'_>, messages: Vec<Message>) -> Result<(), ApiError> {
    for (index, each) in messages.into_iter().enumerate() {
        message(reader, index, each).await?;
    }
    Ok(())
}

async fn message(reader: &mut Reader<'_>, index: usize, message: Message) -> Result<(), ApiError> {
    if message.role != Speaker::Tool && message.name.is_some_and(|name| !name.is_empty()) {
        reader.ignore("messages.name");
    }
    if message.function_call.is_some() {
        return Err(ApiError::field(format!("messages[{index}].function_call"), "it is obsolete; use tool_calls"));
    }
    let mut parts = Vec::new();
    for (place, content) in message.content.map(TextOr::into_list).into_iter().flatten().enumerate() {
        parts.push(part(reader, content, message.role, || format!("messages[{index}].content[{place}]")).await?);
    }
    match message.role {
        Speaker::System | Speaker::Developer => reader.conversation.instruct(joined(parts)),
        Speaker::User => reader.conversation.say(Role::User, parts),
        Speaker::Assistant => {
            parts.extend(message.refusal.filter(|_| parts.is_empty()).map(Part::Text));
            for (place, PastCall { id, function }) in message.tool_calls.into_iter().flatten().enumerate() {
                let param = || format!("messages[{index}].tool_calls[{place}].function.arguments");
                parts.push(past_call(id, function.name, function.arguments, param)?);
            }
            reader.conversation.say(Role::Assistant, parts);
        }
        Speaker::Tool => {
            let missing = || ApiError::field(format!("messages[{index}].tool_call_id"), "a tool's message needs it");
            reader.conversation.say(Role::User, tool_result(message.tool_call_id.ok_or_else(missing)?, parts));
        }
    }
    Ok(())
}

async fn part(
    reader: &mut Reader<'_>,
    content: Content,
    role: Speaker,
    param: impl Fn() -> String,
) -> Result<Part, ApiError> {
    match (content.kind.as_str(), content.text, content.image_url) {
        ("text" | "refusal", Some(text), _) => Ok(Part::Text(text)),
        ("image_url", _, Some(image)) if matches!(role, Speaker::User | Speaker::Tool) => {
            if matches!(&image, ImageUrl::Full { detail: Some(detail), .. } if detail != "auto") {
                reader.ignore("image_url.detail");
            }
            let (ImageUrl::Bare(url) | ImageUrl::Full { url, .. }) = image;
            reader.image_from_url(&url, &(param() + ".image_url")).await
        }
        ("image_url", _, Some(_)) => {
            Err(ApiError::field(param(), "only a user's or a tool's message may hold an image"))
        }
        (kind @ ("text" | "refusal" | "image_url"), ..) => Err(ApiError::field(param(), format!("it has no {kind}"))),
        (kind, ..) => {
            let problem = format!("{} is not supported; send text or image_url", excerpt(kind, 40));
            Err(ApiError::field(param() + ".type", problem))
        }
    }
}
