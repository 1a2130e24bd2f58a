//! A chat response, and the parts that its streamed form shares.

use capitoline_proto::{Finish, Tokens, ToolCall};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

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
    choices: [Value; 1],
    usage: Value,
    capitoline: Extension,
}

pub fn whole(head: Head, completion: Completion) -> Whole {
    let (capitoline, answer) = (Extension::of(&completion), completion.answer);
    let mut message = json!({ "role": "assistant", "content": null, "refusal": answer.refusal() });
    if !answer.text.is_empty() || matches!(answer.finish, Finish::Stop | Finish::Length) {
        message["content"] = answer.text.into();
    }
    if !answer.reasoning.is_empty() {
        message["reasoning_content"] = answer.reasoning.into();
    }
    if !answer.tool_calls.is_empty() {
        message["tool_calls"] = answer.tool_calls.iter().map(tool_call).collect();
    }
    let mut choice =
        json!({ "index": 0, "message": null, "logprobs": null, "finish_reason": finish_reason(answer.finish) });
    choice["message"] = message;
    Whole { head, object: "chat.completion", choices: [choice], usage: usage(answer.tokens), capitoline }
}

pub fn tool_call(call: &ToolCall) -> Value {
    json!({ "id": call.id, "type": "function", "function": { "name": call.name, "arguments": call.arguments } })
}

pub fn finish_reason(finish: Finish) -> &'static str {
    match finish {
        Finish::Stop => "stop",
        Finish::Length => "length",
        Finish::ToolCalls => "tool_calls",
        Finish::Refusal => "content_filter",
    }
}

pub fn usage(tokens: Tokens) -> Value {
    json!({
        "prompt_tokens": tokens.input,
        "completion_tokens": tokens.completion(),
        "total_tokens": tokens.total(),
        "prompt_tokens_details": { "cached_tokens": tokens.cached },
        "completion_tokens_details": { "reasoning_tokens": tokens.reasoning },
    })
}
