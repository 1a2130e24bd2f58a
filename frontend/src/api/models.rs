//! `GET /v1/models`: what this caller can use now.

use std::sync::Arc;

use axum::{
    Extension, Json,
    extract::{Path, State, rejection::PathRejection},
};
use capitoline_proto::{Capabilities, Effort};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    dispatch::Context,
    error::ApiError,
    gateway::Gateway,
    roster::{self, Entry},
};

#[derive(Serialize, JsonSchema)]
pub struct ModelList {
    object: &'static str,
    data: Vec<Model>,
}

#[derive(Serialize, JsonSchema)]
pub struct Model {
    id: String,
    object: &'static str,
    /// Always 0: OpenAI's clients require it, and no CLI says when a model was made.
    created: i64,
    owned_by: String,
    capitoline: Abilities,
}

#[derive(Serialize, JsonSchema)]
struct Abilities {
    kind: roster::Kind,
    #[schemars(with = "Vec<String>")]
    efforts: Vec<Effort>,
    #[schemars(with = "serde_json::Value")]
    capabilities: Capabilities,
}

pub async fn list(State(gateway): State<Arc<Gateway>>, Extension(context): Extension<Context>) -> Json<ModelList> {
    let catalog = gateway.dispatcher.listed().await;
    let usable = roster::of(&gateway, &catalog, &context.caller).into_iter().flat_map(describe);
    Json(ModelList { object: "list", data: usable.collect() })
}

pub async fn one(
    State(gateway): State<Arc<Gateway>>,
    Extension(context): Extension<Context>,
    name: Result<Path<String>, PathRejection>,
) -> Result<Json<Model>, ApiError> {
    describe(roster::find(&gateway, &context.caller, &name?).await?).map(Json)
}

fn describe(entry: Entry) -> Result<Model, ApiError> {
    entry.obstacle.map_or(Ok(()), Err)?;
    let capitoline = Abilities { kind: entry.kind, efforts: entry.efforts, capabilities: entry.capabilities };
    Ok(Model { id: entry.name, object: "model", created: 0, owned_by: entry.provider, capitoline })
}
