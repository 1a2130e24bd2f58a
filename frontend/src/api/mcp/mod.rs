//! `POST /mcp`: the Model Context Protocol over streamable HTTP, with no sessions.

mod arguments;
mod call;
mod server;
mod tools;
mod transport;

use std::sync::Arc;

use axum::{
    Extension,
    body::Body,
    extract::{Request, State},
    http::request::Parts,
    response::Response,
};

use super::{body::Payload, density::check_density};
use crate::{
    auth,
    dispatch::Context,
    error::{ApiError, Code},
    gateway::Gateway,
};

pub async fn serve(
    State(gateway): State<Arc<Gateway>>,
    Extension(context): Extension<Context>,
    head: Parts,
    Payload { bytes, held }: Payload,
) -> Result<Response, ApiError> {
    if auth::has_foreign_origin(&head.headers, &gateway.auth.origins) {
        return Err(Code::Forbidden.because("/mcp serves no page of another Origin; call it from a program"));
    }
    check_density(held.values())?;
    let keepalive = gateway.config.server.keepalive_s.get();
    let (arguments, message) = arguments::lift(bytes.into());
    let server = server::Server { gateway, context, arguments: arguments.into(), _held: held };
    Ok(transport::exchange(server, Request::from_parts(head, Body::from(message)), keepalive).await)
}
