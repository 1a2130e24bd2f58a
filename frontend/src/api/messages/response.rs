//! A Messages response, and the parts that its streamed form shares.

use capitoline_proto::{Finish, Tokens, is_json_object};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value, value::RawValue};

use crate::{
    api::{blocks::Kind, extension::Extension},
    ask::Answer,
    ids,
};

#[derive(Serialize, JsonSchema)]
pub struct Message {
    id: String,
    #[serde(rename = "type")]
    kind: &'static str,
    role: &'static str,
    /// As the client asked for it.
    model: String,
    pub content: Vec<OutputBlock>,
    #[serde(flatten)]
    pub ending: Ending,
    pub usage: Usage,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub capitoline: Option<Extension>,
}

impl Message {
    /// With nothing said yet.
    pub fn new(model: &str) -> Self {
        Self {
            id: ids::new("msg_"),
            kind: "message",
            role: "assistant",
            model: model.into(),
            content: Vec::new(),
            ending: Ending::default(),
            usage: Usage::default(),
            capitoline: None,
        }
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum OutputBlock {
    /// The signature is empty: no vendor is sent this text again.
    Thinking {
        thinking: String,
        signature: &'static str,
    },
    Text {
        text: String,
    },
    ToolUse {
        id: String,
        name: String,
        /// As the model wrote it, so that no number is rounded.
        #[schemars(with = "Map<String, Value>")]
        input: Box<RawValue>,
    },
}

impl OutputBlock {
    /// A call's input is empty until its text is whole.
    pub fn new(kind: Kind, text: String) -> Self {
        match kind {
            Kind::Reasoning => Self::Thinking { thinking: text, signature: "" },
            Kind::Text | Kind::Refusal => Self::Text { text },
            Kind::Call { id, name } => {
                let input = if is_json_object(&text) { text } else { "{}".into() };
                Self::ToolUse { id, name, input: RawValue::from_string(input).unwrap_or_default() }
            }
        }
    }
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Ending {
    stop_reason: Option<&'static str>,
    stop_sequence: Option<String>,
}

impl Ending {
    pub fn of(answer: &Answer) -> Self {
        let reason = match answer.finish {
            Finish::Stop if answer.stopped_at.is_some() => "stop_sequence",
            Finish::Stop => "end_turn",
            Finish::Length => "max_tokens",
            Finish::ToolCalls => "tool_use",
            Finish::Refusal => "refusal",
        };
        Self {
            stop_reason: Some(reason),
            stop_sequence: answer.stopped_at.clone().filter(|_| answer.finish == Finish::Stop),
        }
    }
}

#[derive(Default, Serialize, JsonSchema)]
#[schemars(rename = "MessageUsage")]
pub struct Usage {
    /// Leaves out what was read from a cache.
    input_tokens: u64,
    /// Always 0: they are counted as plain input. Clients add the three up.
    cache_creation_input_tokens: u64,
    cache_read_input_tokens: u64,
    output_tokens: u64,
    /// Where the vendor counts thinking apart.
    output_tokens_details: Option<ThinkingTokens>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
struct ThinkingTokens {
    thinking_tokens: u64,
}

impl From<Tokens> for Usage {
    fn from(tokens: Tokens) -> Self {
        Self {
            input_tokens: tokens.input.saturating_sub(tokens.cached),
            cache_creation_input_tokens: 0,
            cache_read_input_tokens: tokens.cached,
            output_tokens: tokens.completion(),
            output_tokens_details: (tokens.reasoning > 0)
                .then_some(ThinkingTokens { thinking_tokens: tokens.reasoning }),
        }
    }
}
