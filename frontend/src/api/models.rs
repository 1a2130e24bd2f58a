//! `GET /v1/models`: what this caller can use now.

use std::sync::Arc;

use axum::{
    Extension, Json,
    extract::{Path, State, rejection::PathRejection},
};
use serde_json::{Value, json};

use crate::{
    dispatch::{Context, Model},
    error::ApiError,
    gateway::Gateway,
};

pub async fn list(State(gateway): State<Arc<Gateway>>, Extension(context): Extension<Context>) -> Json<Value> {
    let dispatcher = &gateway.dispatcher;
    let catalog = dispatcher.settled(|_| true).await;
    let usable = catalog.models().filter(|model| dispatcher.obstacle(&catalog, model, &context.caller).is_none());
    Json(json!({ "object": "list", "data": usable.map(|model| describe(model)).collect::<Vec<_>>() }))
}

pub async fn one(
    State(gateway): State<Arc<Gateway>>,
    Extension(context): Extension<Context>,
    name: Result<Path<String>, PathRejection>,
) -> Result<Json<Value>, ApiError> {
    let dispatcher = &gateway.dispatcher;
    let model = dispatcher.resolve(&context.caller, &name?).await?;
    dispatcher.obstacle(&dispatcher.catalog(), &model, &context.caller).map_or(Ok(Json(describe(&model))), Err)
}

fn describe(model: &Model) -> Value {
    json!({
        "id": model.name,
        "object": "model",
        // Required by OpenAI's clients; no CLI says when a model was made.
        "created": 0,
        "owned_by": model.provider,
        "capitoline": { "kind": if model.image { "image" } else { "text" }, "efforts": model.efforts, "capabilities": model.capabilities },
    })
}
