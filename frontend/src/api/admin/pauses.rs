//! `/v1/admin/pauses`.

use std::sync::Arc;

use axum::{Extension, Json, extract::State, http::StatusCode};
use capitoline_config::is_model_of;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::log;
use crate::{
    api::{body::Payload, params::Named, wire},
    dispatch::{Context, Model},
    error::ApiError,
    gateway::Gateway,
    store::pauses::Pause,
};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewPause {
    /// A provider's name, or a model's.
    pub target: String,
    /// With none, until it is lifted.
    pub seconds: Option<u32>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(inline)]
pub struct Listing {
    pub pauses: Vec<Pause>,
}

pub async fn list(State(gateway): State<Arc<Gateway>>) -> Json<Listing> {
    Json(Listing { pauses: gateway.dispatcher.pauses.standing() })
}

pub async fn impose(
    State(gateway): State<Arc<Gateway>>,
    Extension(context): Extension<Context>,
    body: Payload,
) -> Result<(StatusCode, Json<Pause>), ApiError> {
    let NewPause { target, seconds } = wire::parse(&body.bytes)?;
    let (provider, model) = find(&gateway, &target).await?;
    let pause = gateway.dispatcher.pauses.impose(&provider, model.as_deref(), seconds);
    gateway.usage.settle().await;
    log(&context, "paused", &target);
    Ok((StatusCode::CREATED, Json(pause)))
}

/// Answers with the pauses that it lifted.
pub async fn lift(
    State(gateway): State<Arc<Gateway>>,
    Extension(context): Extension<Context>,
    Named(target): Named,
) -> Result<Json<Listing>, ApiError> {
    let (provider, model) = find(&gateway, &target).await?;
    let pauses = gateway.dispatcher.pauses.lift(&provider, model.as_deref());
    gateway.usage.settle().await;
    log(&context, "resumed", &target);
    Ok(Json(Listing { pauses }))
}

async fn find(gateway: &Gateway, target: &str) -> Result<(String, Option<Arc<Model>>), ApiError> {
    let providers: Vec<&str> = gateway.config.enabled_providers().map(|(id, _)| id.as_str()).collect();
    if providers.contains(&target) {
        return Ok((target.into(), None));
    }
    if !target.contains('-') {
        return Err(ApiError::field("target", format!("expected a model, or one of {}", providers.join(", "))));
    }
    let model = gateway.dispatcher.settled(|provider| is_model_of(target, provider)).await.find(target)?;
    Ok((model.provider.clone(), Some(model)))
}
