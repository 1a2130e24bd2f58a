//! A chat request's messages.

use capitoline_config::Limits;
use capitoline_proto::{Part, Prompt, Role, ToolCall};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::value::RawValue;

use crate::{
    api::wire::TextOr,
    ask::{Conversation, image},
    error::{ApiError, excerpt},
};

#[derive(Deserialize)]
pub struct Message {
    role: Speaker,
    content: Option<TextOr<Content>>,
    name: Option<String>,
    refusal: Option<String>,
    tool_calls: Option<Vec<PastCall>>,
    tool_call_id: Option<String>,
    function_call: Option<IgnoredAny>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Speaker {
    System,
    Developer,
    User,
    Assistant,
    Tool,
}

#[derive(Deserialize)]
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

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected an object with a url")]
enum ImageUrl {
    Bare(String),
    Full { url: String, detail: Option<String> },
}

#[derive(Deserialize)]
struct PastCall {
    id: String,
    function: Function,
}

#[derive(Deserialize)]
struct Function {
    name: String,
    arguments: Option<String>,
}

pub async fn read(messages: Vec<Message>, limits: &Limits, ignored: &mut Vec<String>) -> Result<Prompt, ApiError> {
    let mut reader = Reader { conversation: Conversation::default(), limits, ignored, images: 0 };
    for (index, message) in messages.into_iter().enumerate() {
        reader.message(index, message).await?;
    }
    reader.conversation.finish(limits, "messages")
}

struct Reader<'a> {
    conversation: Conversation,
    limits: &'a Limits,
    ignored: &'a mut Vec<String>,
    images: usize,
}

impl Reader<'_> {
    async fn message(&mut self, index: usize, message: Message) -> Result<(), ApiError> {
        if message.role != Speaker::Tool && message.name.is_some_and(|name| !name.is_empty()) {
            self.ignore("messages.name");
        }
        if message.function_call.is_some() {
            return Err(ApiError::field(format!("messages[{index}].function_call"), "it is obsolete; use tool_calls"));
        }
        let mut parts = Vec::new();
        for (place, content) in message.content.map(TextOr::into_list).into_iter().flatten().enumerate() {
            parts.push(self.part(content, message.role, || format!("messages[{index}].content[{place}]")).await?);
        }
        match message.role {
            Speaker::System | Speaker::Developer => self.conversation.instruct(joined(parts)),
            Speaker::User => self.conversation.say(Role::User, parts),
            Speaker::Assistant => {
                parts.extend(message.refusal.filter(|_| parts.is_empty()).map(Part::Text));
                for (place, call) in message.tool_calls.into_iter().flatten().enumerate() {
                    parts
                        .push(past_call(call, || format!("messages[{index}].tool_calls[{place}].function.arguments"))?);
                }
                self.conversation.say(Role::Assistant, parts);
            }
            Speaker::Tool => {
                let missing =
                    || ApiError::field(format!("messages[{index}].tool_call_id"), "a tool's message needs it");
                let result =
                    Part::ToolResult { call_id: message.tool_call_id.ok_or_else(missing)?, text: joined(parts) };
                self.conversation.say(Role::User, vec![result]);
            }
        }
        Ok(())
    }

    async fn part(&mut self, content: Content, role: Speaker, param: impl Fn() -> String) -> Result<Part, ApiError> {
        match (content.kind.as_str(), content.text, content.image_url) {
            ("text" | "refusal", Some(text), _) => Ok(Part::Text(text)),
            ("image_url", _, Some(image)) if role == Speaker::User => {
                self.image(image, &(param() + ".image_url")).await
            }
            ("image_url", _, Some(_)) => Err(ApiError::field(param(), "only a user's message may hold an image")),
            (kind @ ("text" | "refusal" | "image_url"), ..) => {
                Err(ApiError::field(param(), format!("it has no {kind}")))
            }
            (kind, ..) => {
                let problem = format!("{} is not supported; send text or image_url", excerpt(kind, 40));
                Err(ApiError::field(param() + ".type", problem))
            }
        }
    }

    async fn image(&mut self, image: ImageUrl, param: &str) -> Result<Part, ApiError> {
        self.images += 1;
        image::check_count(self.images, self.limits, "messages")?;
        if matches!(&image, ImageUrl::Full { detail: Some(detail), .. } if detail != "auto") {
            self.ignore("image_url.detail");
        }
        let (ImageUrl::Bare(url) | ImageUrl::Full { url, .. }) = image;
        image::from_data_url(&url, self.limits, param).await.map(Part::Image)
    }

    fn ignore(&mut self, name: &str) {
        if !self.ignored.iter().any(|known| known == name) {
            self.ignored.push(name.into());
        }
    }
}

fn joined(parts: Vec<Part>) -> String {
    let texts = parts.into_iter().filter_map(|part| if let Part::Text(text) = part { Some(text) } else { None });
    texts.reduce(|all, text| all + "\n\n" + &text).unwrap_or_default()
}

fn past_call(call: PastCall, param: impl Fn() -> String) -> Result<Part, ApiError> {
    let arguments = call.function.arguments.filter(|json| !json.trim().is_empty()).unwrap_or_else(|| "{}".into());
    if !serde_json::from_str::<&RawValue>(&arguments).is_ok_and(|json| json.get().starts_with('{')) {
        return Err(ApiError::field(param(), "expected a JSON object, as a string"));
    }
    Ok(Part::ToolCall(ToolCall { id: call.id, name: call.function.name, arguments }))
}
