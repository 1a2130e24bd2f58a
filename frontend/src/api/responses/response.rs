//! A Responses response, and its items.

use capitoline_proto::{Finish, Tokens};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::request::Settings;
use crate::{
    api::{blocks::Kind, extension::Extension},
    ask::Completion,
    error::ApiError,
    ids,
};

const PREFIX: &str = "resp_";

#[derive(Serialize, JsonSchema)]
pub struct ResponseObject {
    pub id: String,
    object: &'static str,
    created_at: i64,
    completed_at: Option<i64>,
    pub status: Status,
    error: Option<Failure>,
    incomplete_details: Option<Shortfall>,
    pub output: Vec<OutputItem>,
    #[serde(flatten)]
    pub settings: Settings,
    usage: Option<Usage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    capitoline: Option<Extension>,
}

#[derive(Clone, Copy, Serialize, strum::Display, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    InProgress,
    Completed,
    Incomplete,
    Failed,
}

#[derive(Serialize, JsonSchema)]
struct Failure {
    code: &'static str,
    message: String,
}

#[derive(Serialize, JsonSchema)]
struct Shortfall {
    reason: &'static str,
}

impl ResponseObject {
    pub fn new(settings: Settings) -> Self {
        Self {
            id: ids::new(PREFIX),
            object: "response",
            created_at: capitoline_host::now(),
            completed_at: None,
            status: Status::InProgress,
            error: None,
            incomplete_details: None,
            output: Vec::new(),
            settings,
            usage: None,
            capitoline: None,
        }
    }

    pub fn finish(&mut self, completion: &Completion) {
        self.incomplete_details = match completion.answer.finish {
            Finish::Stop | Finish::ToolCalls => None,
            Finish::Length => Some(Shortfall { reason: "max_output_tokens" }),
            // A refusal in a part of its own is a whole answer. One with no such part was cut by a filter.
            Finish::Refusal if !completion.answer.refusal.is_empty() => None,
            Finish::Refusal => Some(Shortfall { reason: "content_filter" }),
        };
        self.status = if self.incomplete_details.is_some() { Status::Incomplete } else { Status::Completed };
        self.completed_at = self.incomplete_details.is_none().then(capitoline_host::now);
        self.usage = Some(completion.answer.tokens.into());
        self.capitoline = Some(Extension::of(completion));
    }

    /// The dialect has a closed list of codes, so the gateway's own leads the message.
    pub fn fail(&mut self, error: &ApiError) {
        let code = match error.code.status() {
            429 => "rate_limit_exceeded",
            500.. => "server_error",
            _ => "invalid_prompt",
        };
        (self.status, self.error) = (Status::Failed, Some(Failure { code, message: error.to_string() }));
    }

    /// It says where the item is stored; see [`home_of`].
    pub fn item_id(&self, index: usize, kind: &Kind) -> String {
        let prefix = match kind {
            Kind::Reasoning => "rs",
            Kind::Text | Kind::Refusal => "msg",
            Kind::Call { .. } => "fc",
        };
        format!("{prefix}_{}_{index}", &self.id[PREFIX.len()..])
    }

    /// With no text, the item as it opens.
    pub fn item(&self, index: usize, kind: &Kind, text: Option<&str>, status: Status) -> OutputItem {
        let parts = text.iter().filter_map(|text| OutputPart::new(kind, text));
        let body = match kind {
            Kind::Reasoning => ItemBody::Reasoning { summary: parts.collect() },
            Kind::Text | Kind::Refusal => ItemBody::Message { role: "assistant", content: parts.collect() },
            Kind::Call { id, name } => {
                let arguments = text.unwrap_or_default().into();
                ItemBody::FunctionCall { call_id: id.clone(), name: name.clone(), arguments }
            }
        };
        OutputItem { id: self.item_id(index, kind), status, body }
    }
}

/// The response that an item's id points into, and the item's place in its output.
pub fn home_of(item_id: &str) -> Option<(String, usize)> {
    let (response, index) = item_id.split_once('_')?.1.split_once('_')?;
    Some((format!("{PREFIX}{response}"), index.parse().ok()?))
}

#[derive(Serialize, JsonSchema)]
pub struct OutputItem {
    id: String,
    status: Status,
    #[serde(flatten)]
    body: ItemBody,
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
enum ItemBody {
    Reasoning { summary: Vec<OutputPart> },
    Message { role: &'static str, content: Vec<OutputPart> },
    FunctionCall { call_id: String, name: String, arguments: String },
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum OutputPart {
    SummaryText { text: String },
    OutputText { text: String, annotations: [Value; 0], logprobs: [Value; 0] },
    Refusal { refusal: String },
}

impl OutputPart {
    /// A call has none.
    pub fn new(kind: &Kind, text: &str) -> Option<Self> {
        match kind {
            Kind::Reasoning => Some(Self::SummaryText { text: text.into() }),
            Kind::Text => Some(Self::OutputText { text: text.into(), annotations: [], logprobs: [] }),
            Kind::Refusal => Some(Self::Refusal { refusal: text.into() }),
            Kind::Call { .. } => None,
        }
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "ResponseUsage")]
struct Usage {
    input_tokens: u64,
    input_tokens_details: InputDetails,
    output_tokens: u64,
    output_tokens_details: OutputDetails,
    total_tokens: u64,
}

#[derive(Serialize, JsonSchema)]
struct InputDetails {
    cached_tokens: u64,
    /// Always 0: they are counted as plain input.
    cache_write_tokens: u64,
}

#[derive(Serialize, JsonSchema)]
struct OutputDetails {
    reasoning_tokens: u64,
}

impl From<Tokens> for Usage {
    fn from(tokens: Tokens) -> Self {
        Self {
            input_tokens: tokens.input,
            input_tokens_details: InputDetails { cached_tokens: tokens.cached, cache_write_tokens: 0 },
            output_tokens: tokens.completion(),
            output_tokens_details: OutputDetails { reasoning_tokens: tokens.reasoning },
            total_tokens: tokens.total(),
        }
    }
}
