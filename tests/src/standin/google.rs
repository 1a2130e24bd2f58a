//! The Gemini API, streamed, as an API key sees it.
//!
//! With `[[fail:quota]]`, `[[quota:daily]]` makes it the day's quota, of which the CLI tells no reset.

use std::convert::Infallible;
use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use super::answer::{Answer, Piece};
use super::json::{items, string};
use super::script::{Ending, Rejection};
use super::{CACHED_TOKENS, INPUT_TOKENS, Image, Prompt, QUOTA_RESET_S, Request, Stage, Turn};

const MOST_OUTPUT: usize = 65_536;

pub fn routes() -> Router<Arc<Stage>> {
    Router::new().route("/v1beta/models/{action}", post(generate))
}

async fn generate(
    State(stage): State<Arc<Stage>>,
    Path(action): Path<String>,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    // Any other method is recorded too, so that a test sees it as one request too many.
    let model = action.trim_end_matches(":streamGenerateContent");
    let mut request = Request::new(headers, &body, read_prompt);
    request.prompt.model = model.into();
    let daily = request.prompt.mentions("[[quota:daily]]");
    let limit = request.body["generationConfig"]["maxOutputTokens"].as_u64().map_or(MOST_OUTPUT, |n| n as usize);
    match stage.receive(request) {
        Ok(answer) => stream_answer(answer, limit),
        Err(rejection) => reject(rejection, model, daily),
    }
}

fn read_prompt(body: &Value) -> Prompt {
    let settings = &body["generationConfig"];
    let functions = items(&body["tools"]).flat_map(|group| items(&group["functionDeclarations"]));
    Prompt {
        effort: settings["thinkingConfig"]["thinkingLevel"].as_str().map(str::to_lowercase),
        system: parts(&body["systemInstruction"], "text").map(string).collect(),
        turns: items(&body["contents"]).map(read_turn).collect(),
        tools: functions.map(|function| string(&function["name"])).collect(),
        schema: settings.get("responseJsonSchema").cloned(),
        ..Prompt::default()
    }
}

fn parts<'a>(content: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    items(&content["parts"]).filter_map(move |part| part.get(kind))
}

fn read_turn(content: &Value) -> Turn {
    let image = |data: &Value| Image { media_type: string(&data["mimeType"]), base64: string(&data["data"]) };
    Turn {
        role: string(&content["role"]).replace("model", "assistant"),
        text: parts(content, "text").map(string).collect(),
        images: parts(content, "inlineData").map(image).collect(),
        tool_results: parts(content, "functionResponse").map(|result| string(&result["response"]["output"])).collect(),
    }
}

fn reject(rejection: Rejection, model: &str, daily: bool) -> Response {
    let (code, status, message) = match rejection {
        Rejection::Auth => (400, "INVALID_ARGUMENT", "The key is not valid."),
        Rejection::Forbidden => (403, "PERMISSION_DENIED", "The caller does not have permission"),
        Rejection::Quota | Rejection::Throttled => (429, "RESOURCE_EXHAUSTED", "A limit was reached."),
        Rejection::Overloaded => (503, "UNAVAILABLE", "The model is overloaded."),
        Rejection::Server => (500, "INTERNAL", "Something broke."),
        // These two can be told only by their wording.
        Rejection::Context => (400, "INVALID_ARGUMENT", "The input exceeds the maximum number of tokens allowed."),
        Rejection::Model => (404, "NOT_FOUND", &*format!("models/{model} is not found for API version v1beta.")),
        Rejection::Invalid => (400, "INVALID_ARGUMENT", "The request was declined."),
    };
    let mut error = error(code, status, message);
    error["error"]["details"] = details(rejection, daily).into();
    (StatusCode::from_u16(code).unwrap(), Json(error)).into_response()
}

fn details(rejection: Rejection, daily: bool) -> Vec<Value> {
    let detail = |kind: &str, name: &str, value: Value| {
        Value::from_iter([("@type", format!("type.googleapis.com/google.rpc.{kind}").into()), (name, value)])
    };
    let wait = |seconds: u64| detail("RetryInfo", "retryDelay", format!("{seconds}s").into());
    let over = |quota: &str| detail("QuotaFailure", "violations", json!([{"quotaId": quota}]));
    match rejection {
        Rejection::Auth => vec![detail("ErrorInfo", "reason", "API_KEY_INVALID".into())],
        Rejection::Quota if daily => vec![over("GenerateRequestsPerDayPerProjectPerModel"), wait(1)],
        Rejection::Quota => vec![wait(QUOTA_RESET_S)],
        Rejection::Throttled => vec![over("GenerateRequestsPerMinutePerProjectPerModel"), wait(1)],
        _ => Vec::new(),
    }
}

fn error(code: u16, status: &str, message: &str) -> Value {
    json!({"error": {"code": code, "message": message, "status": status}})
}

fn stream_answer(answer: Answer, limit: usize) -> Response {
    let mut candidate = Candidate { limit, thought: String::new(), thought_tokens: 0 };
    let chunks = answer.play().flat_map(move |piece| stream::iter(candidate.chunks_for(piece)));
    ([(header::CONTENT_TYPE, "text/event-stream")], Body::from_stream(chunks.map(Ok::<_, Infallible>))).into_response()
}

struct Candidate {
    limit: usize,
    /// Thinking comes in whole paragraphs.
    thought: String,
    thought_tokens: usize,
}

impl Candidate {
    fn chunks_for(&mut self, piece: Piece) -> Vec<String> {
        let chunk = match piece {
            Piece::Thought(word) => {
                self.thought += &word;
                self.thought_tokens += 1;
                return Vec::new();
            }
            Piece::Word(text) => Some(event(&saying(&json!({"text": text})))),
            Piece::Call(call) => {
                let args: Value = serde_json::from_str(&call.arguments).unwrap();
                Some(event(&saying(&json!({"functionCall": {"name": call.name, "args": args}}))))
            }
            Piece::End { ending, output_tokens } => self.end(ending, output_tokens),
        };
        let thought = std::mem::take(&mut self.thought);
        let thoughts = thought.split_terminator("\n\n").map(|text| saying(&json!({"text": text, "thought": true})));
        thoughts.map(|thought| event(&thought)).chain(chunk).collect()
    }

    fn end(&self, ending: Ending, output_tokens: usize) -> Option<String> {
        let (reason, tokens) = match ending {
            Ending::Cut => return None,
            // This vendor does not frame it as an event.
            Ending::Midstream => return Some(error(503, "UNAVAILABLE", "The model is overloaded.").to_string()),
            Ending::Refusal => ("SAFETY", output_tokens),
            Ending::Length => ("MAX_TOKENS", self.limit),
            Ending::Whole => ("STOP", output_tokens),
        };
        let mut last = saying(&json!({"text": ""}));
        last["candidates"][0]["finishReason"] = reason.into();
        last["usageMetadata"] = json!({
            "promptTokenCount": INPUT_TOKENS, "cachedContentTokenCount": CACHED_TOKENS,
            "candidatesTokenCount": tokens - self.thought_tokens, "thoughtsTokenCount": self.thought_tokens,
        });
        Some(event(&last))
    }
}

fn saying(part: &Value) -> Value {
    json!({"candidates": [{"content": {"role": "model", "parts": [part]}, "index": 0}]})
}

/// Google's JSON escapes Unicode's line separators, and its client counts on that.
fn event(data: &Value) -> String {
    format!("data: {data}\r\n\r\n").replace('\u{2028}', "\\u2028").replace('\u{2029}', "\\u2029")
}
