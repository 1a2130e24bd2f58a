//! Anthropic's Messages API, streamed, as a subscription sees it.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::sse::{Event, Sse};
use axum::response::{AppendHeaders, IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use super::answer::{Answer, Piece};
use super::json::{blocks, is_plain_object, items, string, texts};
use super::script::{Ending, Rejection};
use super::{CACHED_TOKENS, INPUT_TOKENS, Image, Prompt, QUOTA_RESET_S, Request, SHORT_WINDOW_USED, Stage, Turn};

/// Claude Code offers a schema as this tool.
const SCHEMA_TOOL: &str = "StructuredOutput";

pub fn routes() -> Router<Arc<Stage>> {
    Router::new().route("/v1/messages", post(messages))
}

async fn messages(State(stage): State<Arc<Stage>>, headers: HeaderMap, body: Bytes) -> Response {
    let request = Request::new(headers, &body, read_prompt);
    let model = request.prompt.model.clone();
    let has_schema = request.prompt.schema.is_some();
    let usable = items(&request.body["tools"]).all(|tool| is_plain_object(&tool["input_schema"]));
    match stage.receive(request) {
        _ if !usable => reject(Rejection::Invalid, &model),
        Ok(answer) if has_schema => stream_answer(answer.with_json_as_call(SCHEMA_TOOL), &model),
        Ok(answer) => stream_answer(answer, &model),
        Err(rejection) => reject(rejection, &model),
    }
}

fn read_prompt(body: &Value) -> Prompt {
    let is_schema = |tool: &&Value| tool["name"] == SCHEMA_TOOL;
    // Claude Code puts system messages among the turns too.
    let (system, turns): (Vec<_>, _) = items(&body["messages"]).map(read_turn).partition(|turn| turn.role == "system");
    Prompt {
        model: string(&body["model"]),
        effort: body["output_config"]["effort"].as_str().map(String::from),
        system: texts(&body["system"]).into_iter().chain(system.into_iter().map(|turn| turn.text)).collect(),
        turns,
        tools: items(&body["tools"]).filter(|tool| !is_schema(tool)).map(|tool| string(&tool["name"])).collect(),
        schema: items(&body["tools"]).find(is_schema).map(|tool| tool["input_schema"].clone()),
    }
}

fn read_turn(message: &Value) -> Turn {
    let content = &message["content"];
    let image = |source: &Value| Image { media_type: string(&source["media_type"]), base64: string(&source["data"]) };
    Turn {
        role: string(&message["role"]),
        text: texts(content).concat(),
        images: blocks(content, "image").map(|block| image(&block["source"])).collect(),
        tool_results: blocks(content, "tool_result").map(|block| texts(&block["content"]).concat()).collect(),
    }
}

fn reject(rejection: Rejection, model: &str) -> Response {
    let (status, kind, message) = match rejection {
        Rejection::Auth => (401, "authentication_error", "The token is not valid."),
        Rejection::Forbidden => (403, "permission_error", "This model is not open to you."),
        Rejection::Quota => (429, "rate_limit_error", "The plan's allowance is used up."),
        Rejection::Throttled => (429, "rate_limit_error", "Too many requests at once."),
        Rejection::Overloaded => (529, "overloaded_error", "Overloaded"),
        Rejection::Server => (500, "api_error", "Something broke."),
        // Claude Code recognises these two by their wording.
        Rejection::Context => (400, "invalid_request_error", "prompt is too long: 1000001 tokens > 1000000 maximum"),
        Rejection::Model => (404, "not_found_error", &*format!("model: {model}")),
        Rejection::Invalid => (400, "invalid_request_error", "The request was declined."),
    };
    let quota = (rejection == Rejection::Quota).then(|| quota_headers("rejected", 1.0));
    (StatusCode::from_u16(status).unwrap(), quota, Json(error(kind, message))).into_response()
}

fn error(kind: &str, message: &str) -> Value {
    json!({"type": "error", "error": {"type": kind, "message": message}})
}

fn quota_headers(status: &str, used: f64) -> AppendHeaders<[(String, String); 9]> {
    let reset = UNIX_EPOCH.elapsed().unwrap().as_secs() + QUOTA_RESET_S;
    let fields = [
        ("status", status.into()),
        ("reset", reset.to_string()),
        ("representative-claim", "five_hour".into()),
        ("5h-status", status.into()),
        ("5h-reset", reset.to_string()),
        ("5h-utilization", used.to_string()),
        ("7d-status", "allowed".into()),
        ("7d-reset", (reset + 86_400).to_string()),
        ("7d-utilization", "0.5".into()),
    ];
    AppendHeaders(fields.map(|(name, value)| (format!("anthropic-ratelimit-unified-{name}"), value)))
}

fn stream_answer(answer: Answer, model: &str) -> Response {
    let usage = json!({
        "input_tokens": INPUT_TOKENS - CACHED_TOKENS, "cache_read_input_tokens": CACHED_TOKENS,
        "cache_creation_input_tokens": 0, "output_tokens": 0,
    });
    let start = json!({"type": "message_start", "message": {
        "id": "msg_standin", "type": "message", "role": "assistant", "model": model, "content": [], "usage": usage,
    }});
    let mut message = Message::default();
    let rest = answer.play().flat_map(move |piece| stream::iter(message.events_for(piece)));
    let events = stream::iter([start])
        .chain(rest)
        .map(|event| Ok::<_, Infallible>(Event::default().event(string(&event["type"])).data(event.to_string())));
    (quota_headers("allowed", SHORT_WINDOW_USED), Sse::new(events)).into_response()
}

/// Groups pieces into content blocks.
#[derive(Default)]
struct Message {
    open_block: Option<Value>,
    index: usize,
}

impl Message {
    fn events_for(&mut self, piece: Piece) -> Vec<Value> {
        match piece {
            Piece::Thought(text) => self.delta(
                json!({"type": "thinking", "thinking": "", "signature": "made-up"}),
                &json!({"type": "thinking_delta", "thinking": text}),
            ),
            Piece::Word(text) => {
                self.delta(json!({"type": "text", "text": ""}), &json!({"type": "text_delta", "text": text}))
            }
            Piece::Call(call) => {
                let id = format!("toolu_{}", self.index + usize::from(self.open_block.is_some()));
                let block = json!({"type": "tool_use", "id": id, "name": call.name, "input": {}});
                self.delta(block, &json!({"type": "input_json_delta", "partial_json": call.arguments}))
            }
            Piece::End { ending, output_tokens } => self.end(ending, output_tokens),
        }
    }

    fn delta(&mut self, block: Value, delta: &Value) -> Vec<Value> {
        let mut events = Vec::new();
        if self.open_block.as_ref() != Some(&block) {
            events.extend(self.close_block());
            events.push(json!({"type": "content_block_start", "index": self.index, "content_block": block}));
            self.open_block = Some(block);
        }
        events.push(json!({"type": "content_block_delta", "index": self.index, "delta": delta}));
        events
    }

    fn close_block(&mut self) -> Option<Value> {
        self.open_block.take()?;
        self.index += 1;
        Some(json!({"type": "content_block_stop", "index": self.index - 1}))
    }

    fn end(&mut self, ending: Ending, output_tokens: usize) -> Vec<Value> {
        let called = self.open_block.as_ref().is_some_and(|block| block["type"] == "tool_use");
        let reason = match ending {
            Ending::Cut => return Vec::new(),
            Ending::Midstream => return vec![error("overloaded_error", "Overloaded")],
            Ending::Refusal => "refusal",
            Ending::Length => "max_tokens",
            Ending::Whole if called => "tool_use",
            Ending::Whole => "end_turn",
        };
        let (delta, usage) = (json!({"stop_reason": reason}), json!({"output_tokens": output_tokens}));
        let last = [json!({"type": "message_delta", "delta": delta, "usage": usage}), json!({"type": "message_stop"})];
        self.close_block().into_iter().chain(last).collect()
    }
}
