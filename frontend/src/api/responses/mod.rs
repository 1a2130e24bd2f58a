//! `/v1/responses`, OpenAI's Responses dialect.

mod history;
mod input;
mod keeping;
mod request;
mod response;
mod stream;

use std::sync::Arc;

use axum::{
    Extension, Json,
    extract::{RawQuery, State},
    http::header,
    response::{IntoResponse, Response},
};
use schemars::JsonSchema;
use serde::Serialize;

pub use keeping::expire;
pub use request::ResponsesRequest;
pub use response::ResponseObject;

use super::{body::Payload, params::Named, respond, wire};
use crate::{
    ask::Ask,
    dispatch::Context,
    error::{ApiError, Code, excerpt},
    gateway::Gateway,
    store::responses,
};

pub async fn create(
    State(gateway): State<Arc<Gateway>>,
    Extension(context): Extension<Context>,
    Payload { bytes, mut held }: Payload,
) -> Result<Response, ApiError> {
    let (mut request, unknown) = wire::parse_leniently::<ResponsesRequest>(&bytes)?;
    drop(bytes);
    request.refuse_unsupported()?;
    let (streamed, settings, input) = (request.is_streamed(), request.settings()?, request.take_input());
    let keeper =
        if settings.store { Some(keeping::Keeper::new(&gateway, &context.caller, &input).await?) } else { None };
    let history = history::History::new(&gateway, &context.caller, &mut held);
    let items = history.before(settings.previous_response_id.clone(), input).await?;
    let store = request.wants_job(&gateway.config);
    let ask = Ask { store, ..request.into_ask(items, unknown, &gateway.config.limits).await? };
    let plan = gateway.plan(context, ask).await?;
    let render = stream::Writer::new(ResponseObject::new(settings), keeper);
    Ok(respond::answer(&gateway.config.server, plan, held, streamed, render).await)
}

pub async fn one(
    State(gateway): State<Arc<Gateway>>,
    Extension(context): Extension<Context>,
    RawQuery(query): RawQuery,
    Named(id): Named,
) -> Result<Response, ApiError> {
    let streamed = query.is_some_and(|query| query.split('&').any(|pair| pair == "stream=true"));
    wire::refuse([("stream", streamed, "a stored response is not streamed again; leave it out")])?;
    let view = keeping::view(&gateway, &context.caller);
    let missing = not_found(&id);
    let turn = gateway.records.read(move |db| responses::get(db, &view, &id)).await?.ok_or(missing)?;
    Ok(([(header::CONTENT_TYPE, "application/json")], turn.response).into_response())
}

#[derive(Serialize, JsonSchema)]
pub struct DeletedResponse {
    id: String,
    object: &'static str,
    deleted: bool,
}

pub async fn delete(
    State(gateway): State<Arc<Gateway>>,
    Extension(context): Extension<Context>,
    Named(id): Named,
) -> Result<Json<DeletedResponse>, ApiError> {
    if !keeping::erase(&gateway, &context.caller, &id).await? {
        return Err(not_found(&id));
    }
    Ok(Json(DeletedResponse { id, object: "response", deleted: true }))
}

fn not_found(id: &str) -> ApiError {
    Code::NotFound.because(format!("there is no stored response {}", excerpt(id, 80)))
}
