//! What a model is asked.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::Effort;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Call {
    /// Ties the two daemons' log lines together.
    pub request_id: String,
    /// The caller may use a login that tells the model whose it is.
    pub for_owner: bool,
    pub provider: String,
    /// The provider's own id for the model.
    pub model: String,
    pub effort: Option<Effort>,
    /// The runner takes this or its own limit, whichever is shorter.
    pub timeout_ms: u64,
    /// Shared, so that retries and the seats of a council hold one copy.
    pub prompt: Arc<Prompt>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Prompt {
    pub system: String,
    /// The roles alternate.
    pub turns: Vec<Turn>,
    pub tools: Vec<Tool>,
    pub tool_choice: ToolChoice,
    /// An answer may hold only one tool call.
    pub one_call: bool,
    pub output: Output,
    pub sampling: Sampling,
}

impl Prompt {
    /// A conversation of one user message.
    pub fn of(text: impl Into<String>) -> Self {
        Self { turns: vec![Turn { role: Role::User, parts: vec![Part::Text(text.into())] }], ..Self::default() }
    }

    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        self.turns.iter().flat_map(|turn| &turn.parts)
    }

    /// The tools that the choice leaves.
    pub fn callable(&self) -> impl Iterator<Item = &Tool> {
        self.tools.iter().filter(|tool| !matches!(&self.tool_choice, ToolChoice::Named(name) if *name != tool.name))
    }

    pub fn images(&self) -> impl Iterator<Item = &Image> {
        self.parts().filter_map(|part| if let Part::Image(image) = part { Some(image) } else { None })
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub role: Role,
    pub parts: Vec<Part>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    User,
    Assistant,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Part {
    Text(String),
    Image(Image),
    /// In an assistant's turn.
    ToolCall(ToolCall),
    /// In the user's turn that follows it.
    ToolResult {
        call_id: String,
        text: String,
    },
}

/// Kept in base64, which is how both clients and vendors want it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Image {
    pub mime: ImageType,
    pub base64: String,
}

impl Image {
    pub fn data_url(&self) -> String {
        format!("data:{};base64,{}", self.mime, self.base64)
    }
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString, strum::IntoStaticStr,
)]
pub enum ImageType {
    #[strum(serialize = "image/png")]
    Png,
    #[strum(serialize = "image/jpeg")]
    Jpeg,
    #[strum(serialize = "image/webp")]
    Webp,
    #[strum(serialize = "image/gif")]
    Gif,
}

/// A function of the client's. The model may ask for it; nothing runs in the gateway.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tool {
    pub name: String,
    pub description: String,
    /// A JSON Schema.
    pub parameters: String,
    /// The arguments of a call must fit that schema.
    pub strict: bool,
}

/// Whether vendors take it as the name of a tool or a parameter: 1 to 64 letters, digits or `marks`.
pub fn is_plain_name(name: &str, marks: &str) -> bool {
    (1..=64).contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
}

/// As a schema and a call's arguments must be. It builds no tree.
pub fn is_json_object(text: &str) -> bool {
    serde_json::from_str::<&RawValue>(text).is_ok_and(|json| json.get().starts_with('{'))
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// A JSON object.
    pub arguments: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub enum ToolChoice {
    #[default]
    Auto,
    Required,
    Named(String),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub enum Output {
    #[default]
    Text,
    /// JSON that fits this JSON Schema.
    Json(String),
    Image,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Sampling {
    pub temperature: Option<f64>,
    pub top_p: Option<f64>,
    pub max_tokens: Option<u32>,
    pub seed: Option<i64>,
    pub presence_penalty: Option<f64>,
    pub frequency_penalty: Option<f64>,
}
