//! `/v1/admin/keys`.

use std::sync::Arc;

use axum::{
    Extension, Json,
    extract::{Path, State, rejection::PathRejection},
    http::StatusCode,
};
use serde_json::{Value, json};

use super::log;
use crate::{
    api::{body::Payload, wire},
    dispatch::Context,
    error::ApiError,
    gateway::Gateway,
};

pub async fn list(State(gateway): State<Arc<Gateway>>) -> Result<Json<Value>, ApiError> {
    Ok(Json(json!({ "keys": gateway.auth.keys.list().await? })))
}

pub async fn create(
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

pub async fn limit(
    State(gateway): State<Arc<Gateway>>,
    Extension(context): Extension<Context>,
    name: Result<Path<String>, PathRejection>,
    body: Payload,
) -> Result<Json<Value>, ApiError> {
    let Path(name) = name?;
    let limits = gateway.auth.keys.limit(&name, wire::parse(&body.bytes)?).await?;
    log(&context, "changed a key's limits", &name);
    Ok(Json(json!(limits)))
}

pub async fn revoke(
    State(gateway): State<Arc<Gateway>>,
    Extension(context): Extension<Context>,
    name: Result<Path<String>, PathRejection>,
) -> Result<Json<Value>, ApiError> {
    let Path(name) = name?;
    gateway.auth.keys.revoke(&name).await?;
    log(&context, "revoked a key", &name);
    Ok(Json(json!({ "name": name, "revoked": true })))
}
