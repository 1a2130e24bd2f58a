//! A plan's account. Each refresh token works once, and a second use revokes the login.
//!
//! `POST /account/expire` ends the access tokens issued so far, and holds refreshes back until the stand-in is
//! released. `GET /account` counts the refreshes, the threads and the refused calls.

use std::collections::HashSet;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::{Next, from_fn};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use base64::prelude::*;
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::standin::Stage;

pub const REFRESH_PATH: &str = "/account/token";
const ID: &str = "account-of-the-tests";

pub type Shared = Arc<Mutex<Account>>;

/// Tokens are numbered, from the login's 0.
#[derive(Default)]
pub struct Account {
    newest: u32,
    oldest_valid: u32,
    pub revoked: bool,
    /// Codex reads the user's settings as it starts a thread.
    threads: u32,
    /// The threads whose model call came with an expired token.
    refused: HashSet<HeaderValue>,
}

/// An `auth.json` like the one that the CLI's own sign-in leaves, with an access token that ends at `expiry`.
pub fn login(expiry: u32) -> Value {
    json!({"tokens": tokens(0, expiry), "last_refresh": "2026-06-01T00:00:00Z"})
}

fn tokens(number: u32, expiry: u32) -> Value {
    let claims =
        json!({"https://api.openai.com/auth": {"chatgpt_account_id": ID, "chatgpt_plan_type": "plus"}, "exp": expiry});
    let jwt = format!("e30.{}.{number}", BASE64_URL_SAFE_NO_PAD.encode(claims.to_string()));
    json!({"account_id": ID, "refresh_token": format!("refresh-{number}"), "access_token": jwt, "id_token": jwt})
}

/// Puts the `plan` routes behind the access token, and adds the account's own.
pub fn around(plan: Router<Arc<Stage>>, metered: Router<Arc<Stage>>) -> Router<Arc<Stage>> {
    let routing = json!({
        "workspace_backend_origin": "https://localhost", "account_routing_override": "NO_CONSTRAINT", "id": ID, "plan_type": "plus",
    });
    let check = get(Json(json!({"accounts": [routing]})));
    metered
        .nest("/backend-api", plan.route("/wham/accounts/check", check).route_layer(from_fn(admit)))
        .route("/backend-api/wham/settings/user", get(settings))
        .route(REFRESH_PATH, post(refresh))
        .route("/account/expire", post(expire))
        .route("/account", get(report))
        .layer(Extension(Shared::default()))
}

fn refusal(code: &str) -> Response {
    (StatusCode::UNAUTHORIZED, Json(json!({"error": {"code": code, "message": "Sign in again."}}))).into_response()
}

async fn admit(Extension(account): Extension<Shared>, request: Request, next: Next) -> Response {
    let bearer = request.headers().get("authorization").and_then(|value| value.to_str().ok());
    let number = bearer.and_then(|bearer| bearer.rsplit('.').next()?.parse().ok());
    if number < Some(account.lock().oldest_valid) {
        account.lock().refused.extend(request.headers().get("thread-id").cloned());
        return refusal("token_expired");
    }
    next.run(request).await
}

async fn refresh(State(stage): State<Arc<Stage>>, Extension(account): Extension<Shared>, body: String) -> Response {
    let (number, held) = {
        let mut account = account.lock();
        account.revoked |= !body.contains(&format!("refresh-{}", account.newest));
        if account.revoked {
            return refusal("refresh_token_reused");
        }
        account.newest += 1;
        (account.newest, account.oldest_valid > 0)
    };
    drop(stage.released.subscribe().wait_for(|&released| released || !held).await);
    Json(tokens(number, u32::MAX)).into_response()
}

async fn settings(Extension(account): Extension<Shared>) -> Json<Value> {
    account.lock().threads += 1;
    Json(json!({}))
}

async fn expire(Extension(account): Extension<Shared>) {
    let mut account = account.lock();
    account.oldest_valid = account.newest + 1;
}

async fn report(Extension(account): Extension<Shared>) -> Json<Value> {
    let account = account.lock();
    Json(
        json!({"refreshes": account.newest, "revoked": account.revoked, "threads": account.threads, "refusedCalls": account.refused.len()}),
    )
}
