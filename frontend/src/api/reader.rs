//! What every dialect needs as it reads a client's messages.

use capitoline_config::Limits;
use capitoline_proto::{Part, Prompt, ToolCall, is_json_object};

use super::density::{check_values, count_values};
use crate::{
    ask::{Conversation, image},
    error::ApiError,
};

pub struct Reader<'a> {
    pub conversation: Conversation,
    limits: &'a Limits,
    ignored: &'a mut Vec<String>,
    /// The request's field that holds the messages.
    field: &'static str,
    images: usize,
}

impl<'a> Reader<'a> {
    pub fn new(field: &'static str, limits: &'a Limits, ignored: &'a mut Vec<String>) -> Self {
        Self { conversation: Conversation::default(), limits, ignored, field, images: 0 }
    }

    pub async fn image_from_url(&mut self, url: &str, param: &str) -> Result<Part, ApiError> {
        self.count_image()?;
        image::from_data_url(url, self.limits, param).await.map(Part::Image)
    }

    pub async fn image_from_base64(&mut self, base64: &str, param: &str) -> Result<Part, ApiError> {
        self.count_image()?;
        image::from_base64(base64, self.limits, param).await.map(Part::Image)
    }

    fn count_image(&mut self) -> Result<(), ApiError> {
        self.images += 1;
        image::check_count(self.images, self.limits, self.field)
    }

    pub fn ignore(&mut self, name: &str) {
        if !self.ignored.iter().any(|known| known == name) {
            self.ignored.push(name.into());
        }
    }

    /// For a setting that no provider honours, and that asks for something unless it has one of its `plain` values.
    pub fn ignore_unless(&mut self, name: &str, value: Option<&str>, plain: &[&str]) {
        if value.is_some_and(|value| !value.is_empty() && !plain.contains(&value)) {
            self.ignore(name);
        }
    }

    pub fn finish(self) -> Result<Prompt, ApiError> {
        let prompt = self.conversation.finish(self.limits, self.field)?;
        // Arguments come as strings, so the body's count has missed their values, and the runner parses them.
        let values = prompt.parts().map(|part| match part {
            Part::ToolCall(call) => count_values(call.arguments.as_bytes()),
            _ => 0,
        });
        check_values(values.sum(), self.limits).map(|()| prompt)
    }
}

/// The text of some parts.
pub fn joined(parts: Vec<Part>) -> String {
    let texts = parts.into_iter().filter_map(|part| if let Part::Text(text) = part { Some(text) } else { None });
    texts.reduce(|all, text| all + "\n\n" + &text).unwrap_or_default()
}

/// A tool call from an earlier turn. `param` names its arguments.
pub fn past_call(
    id: String,
    name: String,
    arguments: Option<String>,
    param: impl FnOnce() -> String,
) -> Result<Part, ApiError> {
    let arguments = arguments.filter(|json| !json.trim().is_empty()).unwrap_or_else(|| "{}".into());
    if !is_json_object(&arguments) {
        return Err(ApiError::field(param(), "expected a JSON object"));
    }
    Ok(Part::ToolCall(ToolCall { id, name, arguments }))
}

/// Most providers take only text from a tool, so its images follow its result in the same turn.
pub fn tool_result(call_id: String, content: Vec<Part>) -> Vec<Part> {
    let (images, texts): (Vec<_>, _) = content.into_iter().partition(|part| matches!(part, Part::Image(_)));
    [Part::ToolResult { call_id, text: joined(texts) }].into_iter().chain(images).collect()
}

/// A field that its object's type calls for.
pub fn required<T>(value: Option<T>, object: &str, field: &str) -> Result<T, ApiError> {
    value.ok_or_else(|| ApiError::field(format!("{object}.{field}"), "it is missing"))
}
