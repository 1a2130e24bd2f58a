//! The admin routes that look at the gateway, or have it look at itself.

use std::sync::Arc;

use axum::{
    Extension, Json,
    extract::State,
    http::header,
    response::{IntoResponse, Response},
};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use super::log;
use crate::{
    api::{health, params::Named, respond},
    dispatch::Context,
    error::{ApiError, Code},
    gateway::Gateway,
    store::calls,
};

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
#[serde(rename_all = "camelCase")]
pub struct Deliberation {
    deliberation_id: String,
    calls: Vec<calls::Call>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub struct Checked {
    providers: Vec<health::Provider>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub struct Sent {
    sent: bool,
}

pub async fn metrics(State(gateway): State<Arc<Gateway>>) -> impl IntoResponse {
    (
        [(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")],
        gateway.dispatcher.metrics(),
    )
}

pub async fn config(State(gateway): State<Arc<Gateway>>) -> Json<Value> {
    Json(json!(*gateway.config))
}

pub async fn deliberation(
    State(gateway): State<Arc<Gateway>>,
    Named(id): Named,
) -> Result<Json<Deliberation>, ApiError> {
    let unknown = || Code::NotFound.because("no call has that deliberation id");
    let wanted = id.clone();
    let calls = gateway.usage.read(move |db| calls::of(db, &wanted, None)).await?;
    (!calls.is_empty()).then_some(Json(Deliberation { deliberation_id: id, calls })).ok_or_else(unknown)
}

/// One check of a provider finds both its health and its models.
pub async fn check(State(gateway): State<Arc<Gateway>>, Extension(context): Extension<Context>) -> Response {
    log(&context, "asked for a check", "every provider");
    let config = gateway.config.clone();
    let work = async move {
        let catalog = gateway.dispatcher.recheck().await?;
        let providers = catalog.statuses.iter().flatten().map(|status| health::provider(&gateway, status));
        Ok(Checked { providers: providers.collect() })
    };
    respond::json(&config.server, work).await
}

pub async fn notify_test(
    State(gateway): State<Arc<Gateway>>,
    Extension(context): Extension<Context>,
) -> Result<Json<Sent>, ApiError> {
    let notifier = gateway.notifier.as_ref().ok_or_else(|| Code::BadRequest.because("notify.url_file is not set"))?;
    log(&context, "sent a test", "notification");
    let failed = |why| Code::VendorError.because(format!("the notification was not delivered: {why}"));
    notifier.send("This is a test: notifications work.").await.map_err(failed)?;
    Ok(Json(Sent { sent: true }))
}
