//! `GET /v1/models`: what this caller can use now.

use std::sync::Arc;

use axum::{
    Extension, Json,
    extract::{Path, State, rejection::PathRejection},
};
use serde_json::{Value, json};

use crate::{
    dispatch::Context,
    error::ApiError,
    gateway::Gateway,
    roster::{self, Entry},
};

pub async fn list(State(gateway): State<Arc<Gateway>>, Extension(context): Extension<Context>) -> Json<Value> {
    let catalog = gateway.dispatcher.listed().await;
    let usable = roster::of(&gateway, &catalog, &context.caller).into_iter().flat_map(describe);
    Json(json!({ "object": "list", "data": usable.collect::<Vec<_>>() }))
}

pub async fn one(
    State(gateway): State<Arc<Gateway>>,
    Extension(context): Extension<Context>,
    name: Result<Path<String>, PathRejection>,
) -> Result<Json<Value>, ApiError> {
    describe(roster::find(&gateway, &context.caller, &name?).await?).map(Json)
}

fn describe(entry: Entry) -> Result<Value, ApiError> {
    entry.obstacle.map_or(Ok(()), Err)?;
    Ok(json!({
        "id": entry.name,
        "object": "model",
        // Required by OpenAI's clients; no CLI says when a model was made.
        "created": 0,
        "owned_by": entry.provider,
        "capitoline": { "kind": entry.kind, "efforts": entry.efforts, "capabilities": entry.capabilities },
    }))
}
