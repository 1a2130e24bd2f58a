//! A chat response, and the parts that its streamed form shares.

use capitoline_proto::{Finish, Tokens, ToolCall};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{api::extension::Extension, ask::Completion, ids};

/// What a response and each of its chunks begin with.
#[derive(Serialize, JsonSchema)]
pub struct Head {
    id: String,
    created: i64,
    /// As the client asked for it.
    model: String,
}

impl Head {
    pub fn new(model: &str) -> Self {
        Self { id: ids::new("chatcmpl-"), created: capitoline_host::now(), model: model.into() }
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "ChatCompletion")]
pub struct Whole {
    #[serde(flatten)]
    head: Head,
    object: &'static str,
    choices: [Choice; 1],
    usage: Usage,
    capitoline: Extension,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
struct Choice {
    index: u8,
    message: Message,
    logprobs: (),
    /// `stop`, `length`, `tool_calls` or `content_filter`.
    finish_reason: &'static str,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
struct Message {
    role: &'static str,
    content: Option<String>,
    refusal: Option<String>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    reasoning_content: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    tool_calls: Vec<Call>,
}

pub fn whole(head: Head, completion: Completion) -> Whole {
    let (capitoline, answer) = (Extension::of(&completion), completion.answer);
    let has_content = !answer.text.is_empty() || matches!(answer.finish, Finish::Stop | Finish::Length);
    let message = Message {
        role: "assistant",
        refusal: answer.refusal().map(String::from),
        content: has_content.then_some(answer.text),
        reasoning_content: answer.reasoning,
        tool_calls: answer.tool_calls.into_iter().map(Call::from).collect(),
    };
    let choice = Choice { index: 0, message, logprobs: (), finish_reason: finish_reason(answer.finish) };
    Whole { head, object: "chat.completion", choices: [choice], usage: answer.tokens.into(), capitoline }
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub struct Call {
    id: String,
    #[serde(rename = "type")]
    kind: &'static str,
    function: Function,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
struct Function {
    name: String,
    arguments: String,
}

impl From<ToolCall> for Call {
    fn from(ToolCall { id, name, arguments }: ToolCall) -> Self {
        Self { id, kind: "function", function: Function { name, arguments } }
    }
}

pub fn finish_reason(finish: Finish) -> &'static str {
    match finish {
        Finish::Stop => "stop",
        Finish::Length => "length",
        Finish::ToolCalls => "tool_calls",
        Finish::Refusal => "content_filter",
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "ChatUsage")]
pub struct Usage {
    prompt_tokens: u64,
    completion_tokens: u64,
    total_tokens: u64,
    prompt_tokens_details: PromptDetails,
    completion_tokens_details: CompletionDetails,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
struct PromptDetails {
    cached_tokens: u64,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
struct CompletionDetails {
    reasoning_tokens: u64,
}

impl From<Tokens> for Usage {
    fn from(tokens: Tokens) -> Self {
        Self {
            prompt_tokens: tokens.input,
            completion_tokens: tokens.completion(),
            total_tokens: tokens.total(),
            prompt_tokens_details: PromptDetails { cached_tokens: tokens.cached },
            completion_tokens_details: CompletionDetails { reasoning_tokens: tokens.reasoning },
        }
    }
}
