//! A scripted answer as the events of the Responses API.

use serde_json::{Value, json};

use crate::standin::answer::Piece;
use crate::standin::script::Ending;
use crate::standin::{CACHED_TOKENS, INPUT_TOKENS, Prompt};

pub struct Events {
    /// The kind of item that is being streamed, and its text so far.
    open: Option<(Kind, String)>,
    calls: usize,
    /// The image tool is on offer and unused, so the answer ends by calling it.
    draws: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Reasoning,
    Message,
}

impl Events {
    pub fn new(prompt: &Prompt) -> Self {
        let unused = prompt.turns.iter().all(|turn| turn.tool_results.is_empty());
        Self { open: None, calls: 0, draws: unused && prompt.tools == ["imagegen"] }
    }

    pub fn of(&mut self, piece: Piece) -> Vec<Value> {
        match piece {
            Piece::Thought(text) => self.write(Kind::Reasoning, "response.reasoning_summary_text.delta", &text),
            Piece::Word(text) => self.write(Kind::Message, "response.output_text.delta", &text),
            Piece::Call(call) => self.call(None, &call.name, &call.arguments),
            Piece::End { ending, output_tokens } => self.end(ending, output_tokens as u64),
        }
    }

    fn write(&mut self, kind: Kind, event: &str, text: &str) -> Vec<Value> {
        let mut events = Vec::new();
        if self.open.as_ref().is_none_or(|(open, _)| *open != kind) {
            events.extend(self.close().into_iter().chain([about("added", &item(kind, ""))]));
        }
        self.open.get_or_insert((kind, String::new())).1 += text;
        events.push(json!({"type": event, "delta": text, "summary_index": 0}));
        events
    }

    fn close(&mut self) -> Option<Value> {
        self.open.take().map(|(kind, text)| about("done", &item(kind, &text)))
    }

    fn call(&mut self, namespace: Option<&str>, name: &str, arguments: &str) -> Vec<Value> {
        let id = format!("call_{}", self.calls);
        self.calls += 1;
        let call = json!({"type": "function_call", "call_id": id, "namespace": namespace, "name": name, "arguments": arguments});
        self.close().into_iter().chain([about("done", &call)]).collect()
    }

    fn end(&mut self, ending: Ending, output: u64) -> Vec<Value> {
        let (mut events, incomplete) = match ending {
            Ending::Cut => return Vec::new(),
            Ending::Midstream => return vec![failed("server_error")],
            Ending::Length => (Vec::new(), Some("max_output_tokens")),
            // A filter stops an answer that has begun. The model's own refusal is a part of another type.
            Ending::Refusal if output > 0 => (Vec::new(), Some("content_filter")),
            Ending::Refusal => {
                let mut refusal = item(Kind::Message, "");
                let added = about("added", &refusal);
                refusal["content"] = json!([{"type": "refusal", "refusal": "No."}]);
                (vec![added, about("done", &refusal)], None)
            }
            Ending::Whole if self.draws => (self.call(Some("image_gen"), "imagegen", r#"{"prompt": "a dot"}"#), None),
            Ending::Whole => (Vec::new(), None),
        };
        let usage = json!({
            "input_tokens": INPUT_TOKENS, "input_tokens_details": {"cached_tokens": CACHED_TOKENS},
            "output_tokens": output, "total_tokens": INPUT_TOKENS + output,
        });
        let response =
            json!({"id": "resp_1", "usage": usage, "incomplete_details": incomplete.map(|why| json!({"reason": why}))});
        let kind = if incomplete.is_some() { "response.incomplete" } else { "response.completed" };
        events.extend(self.close().into_iter().chain([json!({"type": kind, "response": response})]));
        events
    }
}

fn item(kind: Kind, text: &str) -> Value {
    let parts = |part: &str| if text.is_empty() { json!([]) } else { json!([{"type": part, "text": text}]) };
    match kind {
        Kind::Reasoning => json!({"type": "reasoning", "id": "rs_1", "summary": parts("summary_text")}),
        Kind::Message => {
            json!({"type": "message", "id": "msg_1", "role": "assistant", "content": parts("output_text")})
        }
    }
}

fn about(stage: &str, item: &Value) -> Value {
    json!({"type": format!("response.output_item.{stage}"), "item": item})
}

pub fn failed(code: &str) -> Value {
    json!({"type": "response.failed", "response": {"id": "resp_1", "error": {"code": code, "message": "It went wrong."}}})
}
