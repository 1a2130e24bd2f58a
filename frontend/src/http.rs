//! Connections: accepting them, bounding slow ones, and draining them at the end.

use std::{sync::Arc, time::Duration};

use axum::{Extension, Router};
use capitoline_config::Config;
use capitoline_host::{Context, Fault, sockets::accept};
use futures_util::future::OptionFuture;
use hyper::{
    Request,
    body::Incoming,
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use socket2::SockRef;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, UnixListener},
    sync::Notify,
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::{
    api::OnAdminSocket,
    lobby::{Lobby, Place},
};

/// Bounds a request's headers, and what waits to be written to a slow reader.
const BUFFER_BYTES: usize = 128 << 10;
/// How long a stop waits for a new connection's request, which its client believes to be on its way.
const FIRST_REQUEST: Duration = Duration::from_secs(2);
/// The most that the kernel takes: over 24 days.
const LONGEST_PATIENCE: Duration = Duration::from_millis(i32::MAX as u64);

pub struct Listeners {
    pub public: std::net::TcpListener,
    pub admin: std::os::unix::net::UnixListener,
}

pub async fn serve(listeners: Listeners, routes: Router, config: Arc<Config>, stop: impl Future) -> Result<(), Fault> {
    let public = TcpListener::from_std(listeners.public).cannot("listen")?;
    // Each connection inherits this, and the kernel ends one whose client has stopped reading, or has vanished.
    let patience = Some(config.limits.send_timeout_s.get().min(LONGEST_PATIENCE));
    SockRef::from(&public).set_tcp_user_timeout(patience).cannot("apply limits.send_timeout_s")?;
    let admin = UnixListener::from_std(listeners.admin).cannot("listen")?;
    let admin_routes = routes.clone().layer(Extension(OnAdminSocket));
    let mut builder = http1::Builder::new();
    builder
        .timer(TokioTimer::new())
        .header_read_timeout(config.limits.header_timeout_s.get())
        .max_buf_size(BUFFER_BYTES);
    let connections = Connections { builder, tasks: TaskTracker::new(), stopping: CancellationToken::new() };
    let lobby = Lobby::new(&config.limits);
    let serve_public = async {
        loop {
            let (stream, _) = accept(|| public.accept()).await;
            // Each token goes out as it comes.
            _ = stream.set_nodelay(true);
            connections.spawn(stream, &routes, Some(lobby.enter().await));
        }
    };
    let serve_admin = async {
        loop {
            connections.spawn(accept(|| admin.accept()).await.0, &admin_routes, None);
        }
    };
    tokio::select! {
        () = serve_public => {}
        () = serve_admin => {}
        _ = stop => {}
    }
    connections.stopping.cancel();
    connections.tasks.close();
    _ = tokio::time::timeout(config.server.drain_s.get(), connections.tasks.wait()).await;
    Ok(())
}

struct Connections {
    builder: http1::Builder,
    tasks: TaskTracker,
    stopping: CancellationToken,
}

impl Connections {
    fn spawn(
        &self,
        stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
        routes: &Router,
        place: Option<Place>,
    ) {
        let (routes, asked) = (TowerToHyperService::new(routes.clone()), Arc::new(Notify::new()));
        let (first_request, pass) = (asked.clone(), place.as_ref().map(Place::pass));
        let service = service_fn(move |mut request: Request<Incoming>| {
            asked.notify_one();
            if let Some(pass) = &pass {
                request.extensions_mut().insert(pass.clone());
            }
            routes.call(request)
        });
        let connection = self.builder.serve_connection(TokioIo::new(stream), service).with_upgrades();
        let stopping = self.stopping.clone();
        self.tasks.spawn(async move {
            tokio::pin!(connection);
            let stopped = async {
                stopping.cancelled().await;
                tokio::time::timeout(FIRST_REQUEST, first_request.notified()).await
            };
            // A connection's error is its client's doing: a hang-up, or bytes that are not HTTP.
            tokio::select! {
                biased;
                _ = connection.as_mut() => return,
                Some(()) = OptionFuture::from(place.map(Place::lost)) => return,
                _ = stopped => connection.as_mut().graceful_shutdown(),
            }
            _ = connection.await;
        });
    }
}
