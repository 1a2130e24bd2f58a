//! OpenAI as Codex uses it: a plan's backend under `/backend-api`, and the metered API under `/v1`.

mod account;
mod events;
mod request;
mod strict;

use std::convert::Infallible;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::sse::{Event, Sse};
use axum::response::{AppendHeaders, IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use super::script::Rejection;
use super::{QUOTA_RESET_S, Request, SHORT_WINDOW_USED, Stage};
use account::Shared;
use events::Events;

pub use account::{REFRESH_PATH, login};

/// The image that is drawn by default: a PNG of one pixel.
pub const DRAWING: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
/// The share of the short window that is used, until a call says otherwise.
pub const USED_BEFORE_ANY_CALL: f64 = 0.1;

pub fn routes() -> Router<Arc<Stage>> {
    let plan = Router::new()
        .route("/codex/models", get(models))
        .route("/codex/responses", post(responses))
        .route("/codex/images/generations", post(draw))
        .route("/wham/usage", get(usage));
    account::around(plan, Router::new().route("/v1/responses", post(responses)))
}

/// A plan's catalog: short, since the proof runs each model, and with all that brings a tool or a prompt.
async fn models() -> Json<Value> {
    let levels = ["low", "medium", "high", "persistent"].map(|effort| json!({"effort": effort, "description": ""}));
    let model = |(slug, visibility)| {
        json!({
            "slug": slug, "display_name": slug, "visibility": visibility, "priority": 1, "supported_in_api": true,
            "supported_reasoning_levels": levels, "support_verbosity": true, "use_responses_lite": true,
            "truncation_policy": {"mode": "tokens", "limit": 10_000}, "context_window": 100_000,
            "shell_type": "unified_exec", "apply_patch_tool_type": "freeform", "tool_mode": "code_mode_only",
            "experimental_supported_tools": ["send_user_message_async"], "base_instructions": "You are a coding agent.",
        })
    };
    Json(
        json!({"models": ([("gpt-6-luna", "list"), ("gpt-6-sol", "list"), ("gpt-6-astra", "list"), ("internal", "hide")].map(model))}),
    )
}

async fn draw(State(stage): State<Arc<Stage>>) -> Json<Value> {
    Json(json!({"created": 0, "data": [{"b64_json": stage.drawing.lock().as_deref().unwrap_or(DRAWING)}]}))
}

/// Each window's name, its minutes, the percentage used, and its reset.
fn windows(short_used: f64, reset_s: u64) -> [(&'static str, u64, u64, u64); 2] {
    let soon = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() + reset_s;
    [("primary", 300, (short_used * 100.0) as u64, soon), ("secondary", 10_080, 5, soon + 86_400)]
}

async fn usage() -> Json<Value> {
    let mut limit = json!({"allowed": true, "limit_reached": false});
    for (name, minutes, used, reset) in windows(USED_BEFORE_ANY_CALL, QUOTA_RESET_S) {
        limit[format!("{name}_window")] = json!({"used_percent": used, "limit_window_seconds": minutes * 60, "reset_after_seconds": 0, "reset_at": reset});
    }
    Json(json!({"plan_type": "plus", "rate_limit": limit}))
}

fn window_headers(short_used: f64, reset_s: u64) -> impl Iterator<Item = (String, u64)> {
    windows(short_used, reset_s).into_iter().flat_map(|(name, minutes, used, reset)| {
        [("used-percent", used), ("window-minutes", minutes), ("reset-at", reset)]
            .map(|(field, value)| (format!("x-codex-{name}-{field}"), value))
    })
}

async fn responses(
    State(stage): State<Arc<Stage>>,
    Extension(account): Extension<Shared>,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let (request, plan) = (Request::new(headers, &body, request::read_prompt), !uri.path().starts_with("/v1"));
    let mut events = Events::new(&request.prompt);
    let usable = request::is_usable(&request);
    let outcome = stage.receive(request).and_then(|answer| usable.then_some(answer).ok_or(Rejection::Invalid));
    let used = if matches!(outcome, Err(Rejection::Quota)) { 1.0 } else { SHORT_WINDOW_USED };
    let reset_s = stage.quota_reset_s.lock().unwrap_or(QUOTA_RESET_S);
    let headers = AppendHeaders(window_headers(used, reset_s).filter(|_| plan).collect::<Vec<_>>());
    let events = match outcome {
        Ok(answer) => answer.play().flat_map(move |piece| stream::iter(events.of(piece))).boxed(),
        Err(Rejection::Context) => stream::iter([events::failed("context_length_exceeded")]).boxed(),
        Err(rejection) => {
            account.lock().revoked |= rejection == Rejection::Auth;
            return (headers, reject(rejection, plan)).into_response();
        }
    };
    (headers, Sse::new(events.map(|data| Ok::<_, Infallible>(Event::default().data(data.to_string()))))).into_response()
}

fn reject(rejection: Rejection, plan: bool) -> Response {
    let body = match rejection {
        Rejection::Quota if plan => json!({"error": {"type": "usage_limit_reached", "plan_type": "plus"}}),
        Rejection::Model if plan => {
            json!({"detail": "The model is not supported when using Codex with a ChatGPT account."})
        }
        _ => return super::chat::reject(rejection, QUOTA_RESET_S),
    };
    let status = if rejection == Rejection::Quota { StatusCode::TOO_MANY_REQUESTS } else { StatusCode::BAD_REQUEST };
    (status, Json(body)).into_response()
}
