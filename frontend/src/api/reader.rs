//! What every dialect needs as it reads a client's messages.

use capitoline_config::Limits;
use capitoline_proto::{Part, Prompt, ToolCall};
use serde_json::value::RawValue;

use crate::{
    ask::{Conversation, Schema, image},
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

    fn count_image(&mut self) -> Result<(), ApiError> {
        self.images += 1;
        image::check_count(self.images, self.limits, self.field)
    }

    pub fn ignore(&mut self, name: &str) {
        if !self.ignored.iter().any(|known| known == name) {
            self.ignored.push(name.into());
        }
    }

    pub fn finish(self) -> Result<Prompt, ApiError> {
        self.conversation.finish(self.limits, self.field)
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
    if !serde_json::from_str::<&RawValue>(&arguments).is_ok_and(|json| json.get().starts_with('{')) {
        return Err(ApiError::field(param(), "expected a JSON object"));
    }
    Ok(Part::ToolCall(ToolCall { id, name, arguments }))
}

/// The schema that an output format asks for. `params` name the format's type and its schema.
pub fn format(
    kind: Option<&str>,
    schema: Option<&RawValue>,
    limits: &Limits,
    [kind_param, schema_param]: [&str; 2],
) -> Result<Option<Schema>, ApiError> {
    match (kind, schema) {
        (None | Some("text"), None) => Ok(None),
        (Some("json_object"), _) => Schema::new(r#"{"type":"object"}"#, limits, schema_param).map(Some),
        (Some("json_schema"), Some(schema)) => Schema::new(schema.get(), limits, schema_param).map(Some),
        (Some("json_schema"), None) => Err(ApiError::field(schema_param, "it is missing")),
        _ => Err(ApiError::field(kind_param, "expected text, json_object, or json_schema with a schema")),
    }
}
