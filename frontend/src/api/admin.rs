//! `/v1/admin`: the same handlers for an admin's key and for `capctl` on the admin socket.

use std::sync::Arc;

use axum::{
    Extension, Json, Router,
    extract::{Path, State, rejection::PathRejection},
    http::StatusCode,
    routing::{delete, get},
};
use serde_json::{Value, json};

use super::{App, body::Payload, wire};
use crate::{dispatch::Context, error::ApiError, gateway::Gateway};

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/v1/admin/keys", get(list_keys).post(create_key))
        .route("/v1/admin/keys/{name}", delete(revoke_key))
}

fn log(context: &Context, act: &str, object: &str) {
    tracing::info!(request_id = context.request_id, caller = context.caller.name, object, "admin: {act}");
}

async fn list_keys(State(gateway): State<Arc<Gateway>>) -> Result<Json<Value>, ApiError> {
    Ok(Json(json!({ "keys": gateway.auth.keys.list().await? })))
}

async fn create_key(
    State(gateway): State<Arc<Gateway>>,
    Extension(context): Extension<Context>,
    body: Payload,
) -> Result<(StatusCode, Json<Value>), ApiError> {
    let (key, secret) = gateway.auth.keys.create(wire::parse(&body.bytes)?).await?;
    log(&context, "created a key", &key.name);
    let mut shown = json!(key);
    shown["key"] = secret.into();
    Ok((StatusCode::CREATED, Json(shown)))
}

async fn revoke_key(
    State(gateway): State<Arc<Gateway>>,
    Extension(context): Extension<Context>,
    name: Result<Path<String>, PathRejection>,
) -> Result<Json<Value>, ApiError> {
    let Path(name) = name?;
    gateway.auth.keys.revoke(&name).await?;
    log(&context, "revoked a key", &name);
    Ok(Json(json!({ "name": name, "revoked": true })))
}
