//! An OpenAI-compatible server's chat completions, streamed, and its list of models.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::sse::{Event, Sse};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use super::answer::Piece;
use super::json::{blocks, items, string, texts};
use super::script::{Ending, Rejection};
use super::{CACHED_TOKENS, INPUT_TOKENS, Image, Prompt, QUOTA_RESET_S, Request, Stage, Turn};

pub fn routes() -> Router<Arc<Stage>> {
    Router::new().route("/compatible/v1/models", get(models)).route("/compatible/v1/chat/completions", post(chat))
}

/// In pages of 20, as Anthropic's is.
async fn models(State(stage): State<Arc<Stage>>, Query(query): Query<HashMap<String, String>>) -> Json<Value> {
    let ids = stage.listing.lock().clone().unwrap_or_else(|| vec!["llama3.3".into()]);
    let rest = &ids[ids.iter().position(|id| query.get("after_id") == Some(id)).map_or(0, |at| at + 1)..];
    let page: Value = rest.iter().take(20).map(|id| json!({"id": id})).collect();
    Json(json!({"object": "list", "data": page, "has_more": rest.len() > 20}))
}

async fn chat(State(stage): State<Arc<Stage>>, headers: HeaderMap, body: Bytes) -> Response {
    let request = Request::new(headers, &body, read_prompt);
    let mut chunks = Chunks { model: request.prompt.model.clone(), calls: 0 };
    match stage.receive(request) {
        Ok(answer) => {
            let frames = answer.play().flat_map(move |piece| stream::iter(chunks.frames(piece)));
            Sse::new(frames.map(|data| Ok::<_, Infallible>(Event::default().data(data)))).into_response()
        }
        Err(rejection) => {
            let wait = stage.asked_wait_s.lock().map(|seconds| [("retry-after", seconds.to_string())]);
            (wait, reject(rejection, stage.quota_reset_s.lock().unwrap_or(QUOTA_RESET_S))).into_response()
        }
    }
}

fn read_prompt(body: &Value) -> Prompt {
    let (system, turns): (Vec<_>, _) = items(&body["messages"]).map(read_turn).partition(|turn| turn.role == "system");
    Prompt {
        model: string(&body["model"]),
        effort: body["reasoning_effort"].as_str().map(String::from),
        system: system.into_iter().map(|turn| turn.text).collect(),
        turns,
        tools: items(&body["tools"]).map(|tool| string(&tool["function"]["name"])).collect(),
        schema: body.pointer("/response_format/json_schema/schema").cloned(),
    }
}

fn read_turn(message: &Value) -> Turn {
    let (role, text) = (string(&message["role"]), texts(&message["content"]).concat());
    if role == "tool" {
        return Turn { role: "user".into(), tool_results: vec![text], ..Turn::default() };
    }
    let images =
        blocks(&message["content"], "image_url").map(|part| Image::from_data_url(&string(&part["image_url"]["url"])));
    Turn { role, text, images: images.collect(), ..Turn::default() }
}

pub fn reject(rejection: Rejection, reset_s: u64) -> Response {
    let (status, code, message) = match rejection {
        Rejection::Auth => (401, "invalid_api_key", "The key is not valid."),
        Rejection::Forbidden => (403, "permission_denied", "This model is not open to you."),
        Rejection::Quota => (429, "insufficient_quota", "The allowance is used up."),
        Rejection::Throttled => (429, "rate_limit_exceeded", "Too many requests at once."),
        Rejection::Overloaded => (503, "server_is_overloaded", "Overloaded"),
        Rejection::Server => (500, "server_error", "Something broke."),
        Rejection::Context => (400, "context_length_exceeded", "The prompt is too long."),
        Rejection::Model => (404, "model_not_found", "There is no such model."),
        Rejection::Invalid => (400, "invalid_prompt", "The request was declined."),
    };
    let wait = (rejection == Rejection::Quota).then(|| [("retry-after", reset_s.to_string())]);
    (StatusCode::from_u16(status).unwrap(), wait, Json(json!({"error": {"code": code, "message": message}})))
        .into_response()
}

struct Chunks {
    model: String,
    calls: usize,
}

impl Chunks {
    fn frames(&mut self, piece: Piece) -> Vec<String> {
        let delta = match piece {
            Piece::Thought(text) => json!({"reasoning_content": text}),
            Piece::Word(text) => json!({"content": text}),
            Piece::Call(call) => {
                let (index, function) = (self.calls, json!({"name": call.name, "arguments": call.arguments}));
                self.calls += 1;
                json!({"tool_calls": [{"index": index, "id": format!("call_{index}"), "type": "function", "function": function}]})
            }
            Piece::End { ending, output_tokens } => return self.end(ending, output_tokens as u64),
        };
        vec![self.chunk(&json!([{"index": 0, "delta": delta}]), &Value::Null)]
    }

    fn end(&self, ending: Ending, output: u64) -> Vec<String> {
        let reason = match ending {
            Ending::Cut => return Vec::new(),
            Ending::Midstream => return vec![json!({"error": {"message": "Overloaded"}}).to_string()],
            Ending::Refusal => "content_filter",
            Ending::Length => "length",
            Ending::Whole if self.calls > 0 => "tool_calls",
            Ending::Whole => "stop",
        };
        let usage = json!({
            "prompt_tokens": INPUT_TOKENS, "completion_tokens": output, "total_tokens": INPUT_TOKENS + output,
            "prompt_tokens_details": {"cached_tokens": CACHED_TOKENS},
        });
        let last = self.chunk(&json!([{"index": 0, "delta": {}, "finish_reason": reason}]), &Value::Null);
        vec![last, self.chunk(&json!([]), &usage), "[DONE]".into()]
    }

    fn chunk(&self, choices: &Value, usage: &Value) -> String {
        let (id, object) = ("chatcmpl-standin", "chat.completion.chunk");
        json!({"id": id, "object": object, "created": 0, "model": self.model, "choices": choices, "usage": usage})
            .to_string()
    }
}
