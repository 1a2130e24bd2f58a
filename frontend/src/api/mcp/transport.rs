//! One message through rmcp's transport, within the gateway's own bounds on memory and on silence.

use std::{sync::Arc, time::Duration};

use axum::{
    body::{Body, Bytes, to_bytes},
    extract::Request,
    http::header::CONTENT_TYPE,
    response::{IntoResponse, Response},
};
use futures_util::{FutureExt, StreamExt, stream};
use rmcp::transport::streamable_http_server::{
    StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
};
use tokio::time::timeout;

use super::server::Server;
use crate::{
    api::padding::{UNBUFFERED, padded},
    error::{Code, excerpt},
};

const EVENT_STREAM: &str = "text/event-stream";

pub async fn exchange(server: Server, request: Request, keepalive: Duration) -> Response {
    // The Host is a tunnel's, if there is one, and the body's size has been checked.
    let settings = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .disable_allowed_hosts()
        .with_max_request_body_bytes(usize::MAX)
        .with_sse_keep_alive(Some(keepalive));
    let server = Arc::new(server);
    let service =
        StreamableHttpService::new(move || Ok(server.clone()), Arc::new(NeverSessionManager::default()), settings);
    let mut reply = Box::pin(async move { service.handle(request).await.into_response() });
    match timeout(keepalive, &mut reply).await {
        Ok(response) => (UNBUFFERED, explained(response).await).into_response(),
        // From revision 2026-07-28 on, rmcp sends not even a header before its first message.
        Err(_) => {
            let body = padded(":\n\n", keepalive, reply.map(as_events));
            ([(CONTENT_TYPE, EVENT_STREAM)], UNBUFFERED, body).into_response()
        }
    }
}

/// rmcp refuses a bad header in bare text of no media type.
async fn explained(response: Response) -> Response {
    let status = response.status();
    if !status.is_client_error() || response.headers().contains_key(CONTENT_TYPE) {
        return response;
    }
    let text = to_bytes(response.into_body(), usize::MAX).await.unwrap_or_default();
    (status, Code::BadRequest.because(excerpt(&String::from_utf8_lossy(&text), 300))).into_response()
}

/// A protocol error comes as one line of plain JSON.
fn as_events(response: Response) -> Body {
    if response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind == EVENT_STREAM) {
        return response.into_body();
    }
    let text = |text| stream::iter([Ok(Bytes::from(text))]);
    Body::from_stream(text("data: ").chain(response.into_body().into_data_stream()).chain(text("\n\n")))
}
