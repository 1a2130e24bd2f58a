//! `GET /v1/usage`.

use std::{num::NonZeroU32, sync::Arc};

use axum::{
    Extension, Json,
    extract::{Query, State, rejection::QueryRejection},
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    dispatch::Context,
    error::ApiError,
    gateway::Gateway,
    store::reports::{self, Report},
};

#[derive(Deserialize, JsonSchema)]
pub struct Span {
    days: Option<NonZeroU32>,
}

pub async fn report(
    State(gateway): State<Arc<Gateway>>,
    Extension(Context { caller, .. }): Extension<Context>,
    span: Result<Query<Span>, QueryRejection>,
) -> Result<Json<Report>, ApiError> {
    let days =
        span.map_err(|_| ApiError::field("days", "expected a whole number, 1 or more"))?.days.map(NonZeroU32::get);
    let report = gateway
        .usage
        .read(move |db| reports::report(db, &caller.project, caller.scope(), days, capitoline_host::now_ms()));
    report.await.map(Json)
}
