//! A chat response as a stream of chunks.

use axum::response::sse;
use capitoline_proto::{Delta, ToolCall};
use serde::Serialize;
use serde_json::{Value, json};

use super::response::{self, Head};
use crate::{
    api::{errors, extension::Extension, respond::Render},
    ask::{Completion, Event},
    error::ApiError,
};

pub struct Chunks {
    head: Head,
    /// `usage` goes in a chunk of its own, with no choices, and not in the finishing one.
    usage_apart: bool,
    tool_calls: u32,
}

#[derive(Serialize)]
struct Chunk<'a> {
    #[serde(flatten)]
    head: &'a Head,
    object: &'static str,
    choices: Vec<Choice>,
    #[serde(skip_serializing_if = "Option::is_none")]
    usage: Option<response::Usage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    capitoline: Option<Value>,
}

#[derive(Serialize)]
struct Choice {
    index: u8,
    delta: Value,
    finish_reason: Option<&'static str>,
}

impl Chunks {
    pub fn new(head: Head, usage_apart: bool) -> Self {
        Self { head, usage_apart, tool_calls: 0 }
    }

    fn chunk(&self, delta: Value, finish_reason: Option<&'static str>) -> Chunk<'_> {
        let choices = vec![Choice { index: 0, delta, finish_reason }];
        Chunk { head: &self.head, object: "chat.completion.chunk", choices, usage: None, capitoline: None }
    }

    fn delta(&self, delta: Value) -> sse::Event {
        frame(&self.chunk(delta, None))
    }
}

fn frame(data: &impl Serialize) -> sse::Event {
    sse::Event::default().data(serde_json::to_string(data).unwrap_or_default())
}

impl Render for Chunks {
    type Whole = response::Whole;

    async fn whole(self, completion: Completion) -> Self::Whole {
        response::whole(self.head, completion)
    }

    fn open(&mut self) -> Vec<sse::Event> {
        vec![self.delta(json!({ "role": "assistant", "content": "" }))]
    }

    fn event(&mut self, event: Event) -> Vec<sse::Event> {
        let delta = match event {
            Event::Progress(progress) => {
                let chunk = self.chunk(json!({ "reasoning_content": progress.paragraph() }), None);
                return vec![frame(&Chunk { capitoline: Some(json!(progress)), ..chunk })];
            }
            Event::Delta(Delta::Text(text)) => json!({ "content": text }),
            Event::Delta(Delta::Reasoning(text)) => json!({ "reasoning_content": text }),
            Event::Delta(Delta::Refusal(text)) => json!({ "refusal": text }),
            Event::Delta(Delta::ToolCall { id, name }) => {
                let mut call = json!(response::Call::from(ToolCall { id, name, arguments: String::new() }));
                call["index"] = self.tool_calls.into();
                self.tool_calls += 1;
                json!({ "tool_calls": [call] })
            }
            Event::Delta(Delta::ToolArguments { index, json }) => {
                json!({ "tool_calls": [{ "index": index, "function": { "arguments": json } }] })
            }
            Event::Delta(Delta::Image(_)) => return Vec::new(),
        };
        vec![self.delta(delta)]
    }

    async fn close(&mut self, result: Result<Completion, ApiError>) -> Vec<sse::Event> {
        let completion = match result {
            Ok(completion) => completion,
            Err(error) => return vec![frame(&errors::body(&error))],
        };
        let usage = Some(completion.answer.tokens.into());
        let last = self.chunk(json!({}), Some(response::finish_reason(completion.answer.finish)));
        let last = Chunk { capitoline: Some(json!(Extension::of(&completion))), ..last };
        let done = sse::Event::default().data("[DONE]");
        if self.usage_apart {
            vec![frame(&last), frame(&Chunk { choices: Vec::new(), usage, capitoline: None, ..last }), done]
        } else {
            vec![frame(&Chunk { usage, ..last }), done]
        }
    }

    /// A real chunk, since some clients take a stream of comments for an idle one.
    fn heartbeat(&self) -> sse::Event {
        self.delta(json!({}))
    }
}
