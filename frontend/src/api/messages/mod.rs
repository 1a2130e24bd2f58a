//! `POST /v1/messages`, Anthropic's dialect.

mod content;
pub mod errors;
mod request;
mod response;
mod stream;

use std::sync::Arc;

use axum::{Extension, extract::State, response::Response};

pub use request::MessagesRequest;
pub use response::Message;

use super::{body::Payload, respond, wire};
use crate::{
    dispatch::Context,
    error::{ApiError, Code},
    gateway::Gateway,
};

pub async fn create(
    State(gateway): State<Arc<Gateway>>,
    Extension(context): Extension<Context>,
    Payload { bytes, held }: Payload,
) -> Result<Response, ApiError> {
    let (request, unknown) = wire::parse_leniently::<MessagesRequest>(&bytes)?;
    drop(bytes);
    let (streamed, render) = (request.is_streamed(), stream::Writer::new(&request.model, request.shows_thinking()));
    let plan = gateway.plan(context, request.into_ask(unknown, &gateway.config.limits).await?).await?;
    Ok(respond::answer(&gateway.config.server, plan, held, streamed, render).await)
}

/// A guess would pass for a count, and clients size their prompts by it.
pub async fn count_tokens(_: Payload) -> ApiError {
    Code::NotFound.because("count_tokens is not served, since the CLIs count only what they answer; read `usage`")
}
