//! HTTP over the admin socket.

use std::path::PathBuf;

use capitoline_config::Layout;
use capitoline_host::root_cause;
use reqwest::{Method, RequestBuilder, Response, Url};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::net::UnixStream;
use tokio_tungstenite::WebSocketStream;

use super::{Outcome, terminal};

pub struct Client {
    http: reqwest::Client,
    socket: PathBuf,
    base: Url,
    /// For when nothing answers.
    cure: &'static str,
}

impl Client {
    pub fn new(layout: &Layout) -> Outcome<Self> {
        let socket = layout.admin_socket();
        // There is no TLS here, and loading the system's certificates would be most of a command's time.
        let http = reqwest::Client::builder().unix_socket(socket.clone()).tls_certs_only([]).build()?;
        let cure = if layout.is_system() && nix::unistd::geteuid().is_root() {
            "run `sudo systemctl start capitoline-frontend`; if that fails, read `sudo journalctl -u 'capitoline-*'`"
        } else if layout.is_system() {
            "use sudo, or join the group capitoline; if it is down, run `sudo systemctl start capitoline-frontend`"
        } else {
            "start one with `capctl up`, or pass its --dir"
        };
        Ok(Self { http, socket, cure, base: Url::parse("http://localhost")? })
    }

    /// Each of `path` is one segment, whatever it holds.
    pub fn request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        self.request_with(method, path, &[])
    }

    pub fn request_with(&self, method: Method, path: &[&str], query: &[(&str, &str)]) -> RequestBuilder {
        let mut url = self.base.clone();
        url.query_pairs_mut().extend_pairs(query);
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.extend(path);
        }
        self.http.request(method, url)
    }

    /// Gives the response whatever its status.
    pub async fn exchange(&self, request: RequestBuilder) -> Outcome<Response> {
        request.send().await.map_err(|error| {
            let (socket, cause) = (self.socket.display(), root_cause(&error));
            format!("no gateway answers at {socket} ({cause}): {}", self.cure).into()
        })
    }

    pub async fn send(&self, request: RequestBuilder) -> Outcome<Response> {
        let response = self.exchange(request).await?;
        if response.status().is_success() { Ok(response) } else { Err(complaint(&response.json().await?).into()) }
    }

    pub async fn websocket(&self, path: &str) -> Outcome<WebSocketStream<UnixStream>> {
        let stream = UnixStream::connect(&self.socket).await?;
        Ok(tokio_tungstenite::client_async(format!("ws://localhost{path}"), stream).await?.0)
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &[&str]) -> Outcome<T> {
        self.json(self.request(Method::GET, path)).await
    }

    pub async fn json<T: DeserializeOwned>(&self, request: RequestBuilder) -> Outcome<T> {
        let body = self.send(request).await?.text().await?;
        // A slow call that fails says so in a line of text.
        match body.trim().strip_prefix("error: ") {
            Some(late) => Err(terminal::inert(late).into()),
            None => Ok(serde_json::from_str(&body)?),
        }
    }
}

/// An error body, as a line for the terminal.
pub fn complaint(body: &Value) -> String {
    let field = |name: &str| body["error"][name].as_str().unwrap_or("unknown");
    terminal::inert(&format!("{}: {}", field("code"), field("message")))
}

/// A command does one thing at a time, so it needs no more threads.
pub fn runtime() -> std::io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}
