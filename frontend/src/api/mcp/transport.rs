//! One message through rmcp's transport, within the gateway's own bounds on memory and on silence.

use std::{sync::Arc, time::Duration};

use axum::{
    body::{Body, Bytes, to_bytes},
    extract::Request,
    http::header::CONTENT_TYPE,
    response::{IntoResponse, Response},
};
use futures_util::{StreamExt, stream};
use rmcp::transport::streamable_http_server::{
    StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
};
use tokio::time::timeout;

use super::server::Server;
use crate::{
    api::respond::UNBUFFERED,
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
        Err(_) => keep_talking(reply, keepalive),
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

/// From revision 2026-07-28 on, rmcp sends not even a header before its first message, and proxies cut a silent call.
fn keep_talking(reply: impl Future<Output = Response> + Send + Unpin + 'static, interval: Duration) -> Response {
    let comment = || Body::from(":\n\n");
    let rest = stream::unfold(Some(reply), move |reply| async move {
        let mut reply = reply?;
        Some(match timeout(interval, &mut reply).await {
            Ok(response) => (as_events(response), None),
            Err(_) => (comment(), Some(reply)),
        })
    });
    let body = Body::from_stream(stream::iter([comment()]).chain(rest).flat_map(Body::into_data_stream));
    ([(CONTENT_TYPE, EVENT_STREAM)], UNBUFFERED, body).into_response()
}

/// A protocol error comes as one line of plain JSON.
fn as_events(response: Response) -> Body {
    if response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind == EVENT_STREAM) {
        return response.into_body();
    }
    let text = |text| stream::iter([Ok(Bytes::from(text))]);
    Body::from_stream(text("data: ").chain(response.into_body().into_data_stream()).chain(text("\n\n")))
}
