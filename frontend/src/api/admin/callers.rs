//! `/v1/admin/callers`.

use std::sync::Arc;

use axum::{Extension, Json, extract::State, http::StatusCode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::log;
use crate::{
    api::{body::Payload, params::Named, wire},
    dispatch::Context,
    error::ApiError,
    gateway::Gateway,
    store::bindings::Binding,
};

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(inline)]
pub struct Listing {
    pub callers: Vec<Binding>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub struct Unbound {
    id: String,
    unbound: bool,
}

pub async fn list(State(gateway): State<Arc<Gateway>>) -> Json<Listing> {
    Json(Listing { callers: gateway.auth.bindings.list() })
}

pub async fn bind(
    State(gateway): State<Arc<Gateway>>,
    Extension(context): Extension<Context>,
    body: Payload,
) -> Result<(StatusCode, Json<Binding>), ApiError> {
    let binding = gateway.auth.bindings.bind(wire::parse(&body.bytes)?).await?;
    log(&context, "bound a caller", &format!("{} to {} in {}", binding.id, binding.name, binding.project));
    Ok((StatusCode::CREATED, Json(binding)))
}

pub async fn unbind(
    State(gateway): State<Arc<Gateway>>,
    Extension(context): Extension<Context>,
    Named(id): Named,
) -> Result<Json<Unbound>, ApiError> {
    gateway.auth.bindings.unbind(&id).await?;
    log(&context, "unbound a caller", &id);
    Ok(Json(Unbound { id, unbound: true }))
}
