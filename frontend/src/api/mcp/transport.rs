//! One message through rmcp's transport, within the gateway's own bounds on memory and on silence.

use std::{sync::Arc, time::Duration};

use axum::{
    body::{Body, Bytes},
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
    error::{ApiError, Code},
};

const EVENT_STREAM: &str = "text/event-stream";
const MOST_VALUES: usize = 20_000;

/// rmcp builds a tree of the whole message, in which two bytes such as `0,` take hundreds. The budget counts bytes.
pub fn check_density(json: &[u8]) -> Result<(), ApiError> {
    let (mut values, mut quoted, mut bytes) = (0, false, json.iter());
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => quoted = !quoted,
            b',' | b'[' | b'{' if !quoted => values += 1,
            _ => {}
        }
    }
    let too_many = || Code::TooLarge.because(format!("the message holds over {MOST_VALUES} JSON values"));
    (values <= MOST_VALUES).then_some(()).ok_or_else(too_many)
}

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
        Ok(response) => (UNBUFFERED, response).into_response(),
        Err(_) => keep_talking(reply, keepalive),
    }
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn values_are_counted_and_what_a_string_holds_is_not() {
        let check = |value: serde_json::Value| check_density(value.to_string().as_bytes());
        assert!(check(json!(["\"", "[{,".repeat(MOST_VALUES)])).is_ok());
        assert!(check(json!(["\\", vec![0; MOST_VALUES]])).is_err());
    }
}
