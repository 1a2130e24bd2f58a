//! `/v1/admin/keys`.

use std::sync::Arc;

use axum::{Extension, Json, extract::State, http::StatusCode};
use schemars::JsonSchema;
use serde::Serialize;

use super::log;
use crate::{
    api::{body::Payload, params::Named, wire},
    dispatch::Context,
    error::ApiError,
    gateway::Gateway,
    store::keys::{Key, KeyLimits},
};

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub struct Listing {
    keys: Vec<Key>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub struct Created {
    #[serde(flatten)]
    record: Key,
    /// The secret, shown this once.
    key: String,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub struct Revoked {
    name: String,
    revoked: bool,
}

pub async fn list(State(gateway): State<Arc<Gateway>>) -> Result<Json<Listing>, ApiError> {
    Ok(Json(Listing { keys: gateway.auth.keys.list().await? }))
}

pub async fn create(
    State(gateway): State<Arc<Gateway>>,
    Extension(context): Extension<Context>,
    body: Payload,
) -> Result<(StatusCode, Json<Created>), ApiError> {
    let (record, key) = gateway.auth.keys.create(wire::parse(&body.bytes)?).await?;
    log(&context, "created a key", &record.name);
    Ok((StatusCode::CREATED, Json(Created { record, key })))
}

pub async fn limit(
    State(gateway): State<Arc<Gateway>>,
    Extension(context): Extension<Context>,
    Named(name): Named,
    body: Payload,
) -> Result<Json<KeyLimits>, ApiError> {
    let limits = gateway.auth.keys.limit(&name, wire::parse(&body.bytes)?).await?;
    log(&context, "changed a key's limits", &name);
    Ok(Json(limits))
}

pub async fn revoke(
    State(gateway): State<Arc<Gateway>>,
    Extension(context): Extension<Context>,
    Named(name): Named,
) -> Result<Json<Revoked>, ApiError> {
    gateway.auth.keys.revoke(&name).await?;
    log(&context, "revoked a key", &name);
    Ok(Json(Revoked { name, revoked: true }))
}
