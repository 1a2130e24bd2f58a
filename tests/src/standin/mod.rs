//! A loopback stand-in for the vendors' HTTP APIs, so that the real CLIs run with no account.
//!
//! A vendor's module only translates: its request into a [`Prompt`], and a scripted answer into its events.

mod answer;
mod anthropic;
mod ballot;
mod chat;
pub mod cloudflare;
pub mod codex;
mod google;
mod json;
mod ntfy;
mod prompt;
mod script;
mod stage;

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use axum::extract::DefaultBodyLimit;
use axum::serve::ListenerExt;
use tokio::net::TcpListener;
use tokio::runtime::{Builder, Runtime};

pub use answer::{CACHED_TOKENS, INPUT_TOKENS, QUOTA_RESET_S, SHORT_WINDOW_USED};
pub use prompt::{Image, Prompt, Turn};
pub use script::Rule;
pub use stage::Request;
use stage::Stage;

/// Serves every vendor's API on one port until it is dropped.
pub struct StandIn {
    address: SocketAddr,
    stage: Arc<Stage>,
    _runtime: Runtime,
}

impl StandIn {
    pub fn start() -> Self {
        let stage = Arc::new(Stage::default());
        let routes = anthropic::routes().merge(chat::routes()).merge(codex::routes()).merge(google::routes());
        let routes = routes.merge(ntfy::routes()).layer(DefaultBodyLimit::disable()).with_state(stage.clone());
        let (address, runtime) = serve(routes);
        Self { address, stage, _runtime: runtime }
    }

    pub fn port(&self) -> u16 {
        self.address.port()
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Scripts later requests. A newer rule overrides an older one, and a prompt's own directives override both.
    pub fn script(&self, rule: Rule) {
        self.stage.rules.lock().push(rule);
    }

    /// Lets every answer go on that waits, or will wait, at a `[[hold:N]]`.
    pub fn release(&self) {
        self.stage.released.send_replace(true);
    }

    /// What an OpenAI-compatible server lists from now on.
    pub fn list_models(&self, ids: &[&str]) {
        *self.stage.listing.lock() = Some(ids.iter().map(|&id| id.into()).collect());
    }

    /// The picture, in base64, that Codex's vendor draws from now on.
    pub fn draw(&self, png: String) {
        *self.stage.drawing.lock() = Some(png);
    }

    /// When an OpenAI-compatible server's spent quota says that it will reset.
    pub fn reset_quota_in(&self, seconds: u64) {
        *self.stage.quota_reset_s.lock() = Some(seconds);
    }

    /// The `Retry-After` of an OpenAI-compatible server's other failures.
    pub fn ask_to_wait(&self, seconds: u64) {
        *self.stage.asked_wait_s.lock() = Some(seconds);
    }

    /// The texts posted to `/notify` so far.
    pub fn notifications(&self) -> Vec<String> {
        self.stage.notifications.lock().clone()
    }

    /// The model calls received so far, oldest first.
    pub fn requests(&self) -> Vec<Arc<Request>> {
        self.stage.requests.lock().clone()
    }

    /// For a run of so many calls that their record would fill the memory.
    pub fn forget_requests(&self) {
        self.stage.requests.lock().clear();
    }

    /// The one model call received so far.
    #[track_caller]
    pub fn only_request(&self) -> Arc<Request> {
        let mut requests = self.requests();
        assert_eq!(requests.len(), 1, "the vendor should have had exactly one request");
        requests.remove(0)
    }
}

/// On a free loopback port, until the runtime is dropped.
fn serve(routes: axum::Router) -> (SocketAddr, Runtime) {
    let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
    let listener = runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))).unwrap();
    let address = listener.local_addr().unwrap();
    // Nagle's algorithm would hold a token back for up to 40 ms.
    let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
    runtime.spawn(axum::serve(listener, routes).into_future());
    (address, runtime)
}
