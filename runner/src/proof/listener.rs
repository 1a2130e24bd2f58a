//! The loopback listener that stands for the vendor during a proof.

use std::{io, net::Ipv4Addr};

use http_body_util::{BodyExt, Limited};
use hyper::{Request, Response, StatusCode, body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use tokio::{net::TcpListener, sync::mpsc, task::JoinSet};
use tokio_util::task::AbortOnDropHandle;
use url::Url;

use super::verdict::{Verdict, judge};

const LARGEST_REQUEST: usize = 8 << 20;

type Reply = Option<fn(&str) -> Option<String>>;

pub struct Listener {
    port: u16,
    verdicts: mpsc::Receiver<Verdict>,
    _serving: AbortOnDropHandle<()>,
}

impl Listener {
    pub async fn start(reply: Reply) -> io::Result<Self> {
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let (port, (sender, verdicts)) = (socket.local_addr()?.port(), mpsc::channel(1));
        let serving = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((stream, _)) = socket.accept().await {
                let sender = sender.clone();
                let service = service_fn(move |request| answer(request, reply, sender.clone()));
                connections.spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
            }
        });
        Ok(Self { port, verdicts, _serving: AbortOnDropHandle::new(serving) })
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    pub fn url(&self) -> Option<Url> {
        Url::parse(&format!("http://{}:{}", Ipv4Addr::LOCALHOST, self.port)).ok()
    }

    /// Waits for the first request that decides.
    pub async fn verdict(&mut self) -> Verdict {
        self.verdicts.recv().await.unwrap_or(Verdict::Unreadable)
    }
}

async fn answer(
    request: Request<Incoming>,
    reply: Reply,
    verdicts: mpsc::Sender<Verdict>,
) -> hyper::http::Result<Response<String>> {
    let path = request.uri().path().to_owned();
    let body = Limited::new(request.into_body(), LARGEST_REQUEST).collect().await;
    if let Some(verdict) = body.map_or(Some(Verdict::Unreadable), |body| judge(&path, &body.to_bytes())) {
        _ = verdicts.send(verdict).await;
        // The model call gets no response, so the CLI does nothing more before it is stopped.
        return std::future::pending().await;
    }
    let json = reply.and_then(|reply| reply(&path));
    let status = if json.is_some() { StatusCode::OK } else { StatusCode::NOT_FOUND };
    Response::builder().status(status).header("content-type", "application/json").body(json.unwrap_or("{}".into()))
}
