//! `POST /v1/chat/completions`.

mod messages;
mod request;
mod response;
mod stream;

use std::sync::Arc;

use axum::{Extension, extract::State, response::Response};

pub use request::ChatRequest;
pub use response::{Usage, Whole};

use super::{body::Payload, respond, wire};
use crate::{dispatch::Context, error::ApiError, gateway::Gateway};

pub async fn complete(
    State(gateway): State<Arc<Gateway>>,
    Extension(context): Extension<Context>,
    Payload { bytes, held }: Payload,
) -> Result<Response, ApiError> {
    let (request, unknown) = wire::parse_leniently::<ChatRequest>(&bytes)?;
    drop(bytes);
    let head = response::Head::new(&request.model);
    let (streamed, usage_apart) = (request.is_streamed(), request.wants_usage_chunk());
    let plan = gateway.plan(context, request.into_ask(unknown, &gateway.config.limits).await?).await?;
    Ok(respond::answer(&gateway.config.server, plan, held, streamed, stream::Chunks::new(head, usage_apart)).await)
}
