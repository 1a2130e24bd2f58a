//! `POST /v1/consult`, and the routes of the jobs that it starts.

mod about;
mod socket;

use std::sync::Arc;

use axum::{
    Extension, Json, Router,
    body::Body,
    extract::State,
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use about::About;
pub use socket::token_as_header;

use super::{App, body::Payload, density::check_density, params::Params, respond, wire};
use crate::{
    deliberate::consult::{Effective, Estimate, Request},
    dispatch::Context,
    error::ApiError,
    gateway::Gateway,
    jobs::{self, Filter, Job, Page, Summary},
};

const IDEMPOTENCY_KEY: &str = "Idempotency-Key";

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/v1/consult", post(consult))
        .route("/v1/jobs", get(list))
        .route("/v1/jobs/{id}", get(read).delete(delete))
        .route("/v1/jobs/{id}/cancel", post(cancel))
        .route("/v1/jobs/{id}/retry", post(retry))
        .route("/v1/jobs/{id}/stream", get(socket::one))
        .route("/v1/stream", get(socket::all))
        .route("/v1/export", get(export))
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Accepted {
    pub job_id: String,
    pub state: jobs::State,
    pub effective: Effective,
    pub estimated_cost: Estimate,
    pub poll: String,
    pub stream: String,
}

impl From<Summary> for Accepted {
    fn from(Summary { id, state, effective, estimated_cost, .. }: Summary) -> Self {
        let (poll, stream) = (format!("/v1/jobs/{id}"), format!("/v1/jobs/{id}/stream"));
        Self { job_id: id, state, effective, estimated_cost, poll, stream }
    }
}

impl IntoResponse for Accepted {
    fn into_response(self) -> Response {
        (StatusCode::ACCEPTED, [(header::LOCATION, self.poll.clone())], Json(self)).into_response()
    }
}

async fn consult(
    State(gateway): State<Arc<Gateway>>,
    Extension(context): Extension<Context>,
    headers: HeaderMap,
    Payload { bytes, held }: Payload,
) -> Result<Response, ApiError> {
    check_density(held.values())?;
    let request: Request = wire::parse(&bytes)?;
    drop(bytes);
    let key = headers.get(IDEMPOTENCY_KEY).filter(|key| !key.is_empty()).map(|key| key.to_str().map(String::from));
    let key = key.transpose().map_err(|_| ApiError::field(IDEMPOTENCY_KEY, "expected ASCII text"))?;
    let wait = request.wait == Some(true);
    let accepted = Accepted::from(gateway.jobs.submit(&context, request, key).await?);
    drop(held);
    if !wait {
        return Ok(accepted.into_response());
    }
    let (jobs, location) = (gateway.jobs.clone(), [(header::LOCATION, accepted.poll)]);
    let finished = async move { jobs.finished(&context.caller, &accepted.job_id).await };
    Ok((location, respond::json(&gateway.config.server, finished).await).into_response())
}

async fn read(About { jobs, context, id }: About) -> Result<Json<Job>, ApiError> {
    jobs.get(&context.caller, &id).await.map(Json)
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub struct Deleted {
    id: String,
    deleted: bool,
}

async fn delete(About { jobs, context, id }: About) -> Result<Json<Deleted>, ApiError> {
    jobs.delete(&context.caller, &id).await.map(|()| Json(Deleted { id, deleted: true }))
}

async fn cancel(About { jobs, context, id }: About) -> Result<Json<Summary>, ApiError> {
    jobs.cancel(&context.caller, &id).await.map(Json)
}

async fn retry(About { jobs, context, id }: About) -> Result<Accepted, ApiError> {
    jobs.retry(&context, &id).await.map(Accepted::from)
}

async fn list(
    State(gateway): State<Arc<Gateway>>,
    Extension(context): Extension<Context>,
    Params(filter): Params<Filter>,
) -> Result<Json<Page>, ApiError> {
    gateway.jobs.list(&context.caller, filter).await.map(Json)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Since {
    since: Option<String>,
}

async fn export(
    State(gateway): State<Arc<Gateway>>,
    Extension(context): Extension<Context>,
    Params(Since { since }): Params<Since>,
) -> Result<Response, ApiError> {
    let lines = gateway.jobs.export(&context.caller, since.as_deref())?;
    Ok(([(header::CONTENT_TYPE, "application/x-ndjson")], Body::from_stream(lines)).into_response())
}
