//! `POST /mcp`: the Model Context Protocol over streamable HTTP, with no sessions.

mod call;
mod cancel;
mod envelope;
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

pub use cancel::OpenCalls;
use envelope::Envelope;

use super::{body::Payload, density::check_density};
use crate::{
    auth,
    dispatch::Context,
    error::{ApiError, Code},
    gateway::Gateway,
};

pub async fn serve(
    State(gateway): State<Arc<Gateway>>,
    State(calls): State<OpenCalls>,
    Extension(context): Extension<Context>,
    head: Parts,
    Payload { bytes, held }: Payload,
) -> Result<Response, ApiError> {
    if auth::has_foreign_origin(&head.headers, &gateway.auth.origins) {
        return Err(Code::Forbidden.because("/mcp serves no page of another Origin; call it from a program"));
    }
    check_density(&bytes)?;
    let keepalive = gateway.config.server.keepalive_s.get();
    let (envelope, message) = Envelope::open(&bytes.into());
    let (mut entry, mut arguments) = (None, None);
    match envelope {
        Envelope::Call { id, arguments: json } => {
            (entry, arguments) = (Some(calls.enter(&context.caller, id)), Some(json));
        }
        Envelope::Cancellation(id) => calls.cancel(&context.caller, id),
        Envelope::Other => {}
    }
    let server = server::Server { gateway, context, arguments: arguments.into(), _held: held };
    let response = transport::exchange(server, Request::from_parts(head, Body::from(message)), keepalive).await;
    Ok(match entry {
        Some(entry) => entry.attach(response),
        None => response,
    })
}
