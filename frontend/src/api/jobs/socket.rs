//! The two WebSockets. They only send.

use std::{sync::Arc, time::Duration};

use axum::{
    Extension,
    extract::{
        Request, State,
        ws::{CloseFrame, Message, WebSocket, WebSocketUpgrade, close_code, rejection::WebSocketUpgradeRejection},
    },
    http::{HeaderMap, HeaderValue},
    response::Response,
};
use futures_util::{FutureExt, StreamExt};
use tokio::time::{Instant, interval_at, timeout};
use tokio_util::sync::CancellationToken;

use super::About;
use crate::{
    auth::{self, Caller},
    dispatch::Context,
    error::{ApiError, Code},
    gateway::Gateway,
    jobs::Feed,
};

const PING_EVERY: Duration = Duration::from_secs(30);
/// For a client to take a message, or to answer a close.
const PATIENCE: Duration = Duration::from_secs(60);
const LARGEST_INCOMING: usize = 4096;

type Upgrade = Result<WebSocketUpgrade, WebSocketUpgradeRejection>;

/// A browser cannot set a WebSocket's headers. Other routes take no `?token=`, since proxies log URLs.
pub fn token_as_header(request: &mut Request) {
    let (path, query) = (request.uri().path(), request.uri().query().unwrap_or_default());
    let of_job = path.strip_prefix("/v1/jobs/").and_then(|rest| rest.strip_suffix("/stream")).is_some();
    if !of_job && path != "/v1/stream" {
        return;
    }
    // A token has no space, so a `+` in it is its own.
    let query = query.replace('+', "%2B");
    let token = url::form_urlencoded::parse(query.as_bytes()).find(|(name, _)| name == "token");
    if let Some(token) = token.and_then(|(_, token)| HeaderValue::from_str(&token).ok()) {
        request.headers_mut().insert("x-council-token", token);
    }
}

pub async fn one(
    State(gateway): State<Arc<Gateway>>,
    About { jobs, context, id }: About,
    headers: HeaderMap,
    upgrade: Upgrade,
) -> Result<Response, ApiError> {
    accept(&gateway, &headers, upgrade, jobs.subscribe(&context.caller, &id).await?, context.caller)
}

pub async fn all(
    State(gateway): State<Arc<Gateway>>,
    Extension(Context { caller, .. }): Extension<Context>,
    headers: HeaderMap,
    upgrade: Upgrade,
) -> Result<Response, ApiError> {
    accept(&gateway, &headers, upgrade, gateway.jobs.subscribe_to_all(&caller).await?, caller)
}

fn accept(
    gateway: &Gateway,
    headers: &HeaderMap,
    upgrade: Upgrade,
    feed: Feed,
    caller: Arc<Caller>,
) -> Result<Response, ApiError> {
    // Browsers let any page open a WebSocket to this host.
    if gateway.auth.open && auth::has_foreign_origin(headers, &gateway.auth.origins) {
        return Err(Code::Forbidden.because("open mode serves no WebSocket to a page of another Origin"));
    }
    let upgrade = upgrade.map_err(|_| Code::BadRequest.because("this route is a WebSocket; GET /v1/jobs is not"))?;
    let upgrade = upgrade.read_buffer_size(LARGEST_INCOMING).max_message_size(LARGEST_INCOMING);
    let (stopping, hold) = gateway.jobs.last_call();
    Ok(upgrade.max_frame_size(LARGEST_INCOMING).on_upgrade(async move |socket| {
        serve(socket, feed, &caller, &stopping).await;
        drop(hold);
    }))
}

async fn serve(mut socket: WebSocket, mut feed: Feed, caller: &Caller, stopping: &CancellationToken) -> Option<()> {
    let mut pings = interval_at(Instant::now() + PING_EVERY, PING_EVERY);
    let ending = loop {
        let message = tokio::select! {
            event = feed.next() => match event {
                Some(event) => Message::text(serde_json::to_string(&event).ok()?),
                None => break (close_code::NORMAL, ""),
            },
            () = stopping.cancelled() => break (close_code::RESTART, "the gateway is stopping"),
            _ = pings.tick() => Message::Ping(Default::default()),
            incoming = socket.recv() => {
                incoming?.ok()?;
                continue;
            }
        };
        timeout(PATIENCE, socket.send(message)).await.ok()?.ok()?;
    };
    let (code, reason) = match caller.lapsed().now_or_never() {
        Some(()) => (close_code::POLICY, "the key was revoked, or has expired"),
        None => ending,
    };
    // Hanging up with the client's bytes unread would reset the connection, and could cost it the last message.
    let close = async {
        socket.send(Message::Close(Some(CloseFrame { code, reason: reason.into() }))).await.ok()?;
        while socket.recv().await?.is_ok() {}
        None
    };
    timeout(PATIENCE, close).await.ok()?
}
