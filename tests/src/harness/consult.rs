//! A site with three vendors to consult, and a client's dealings with its jobs.

use std::net::TcpStream;

use reqwest::Method;
use serde_json::{Value, json};
use tungstenite::client::IntoClientRequest;
use tungstenite::{HandshakeError, Message, WebSocket};

use super::providers::api;
use super::{Client, Daemon, Reply, Site, wait_for};

/// The ids that reach the stand-in.
pub const OPENAI: &str = "gpt-6-sol";
pub const GEMINI: &str = "gemini-3.1-pro";
pub const ANTHROPIC: &str = "claude-opus-5";

/// An API server plays all three, since it is far quicker than a CLI.
pub fn site() -> Site {
    let models = json!({
        "local-sol": {"cli_model": OPENAI}, "local-luna": {"cli_model": "gpt-6-luna", "efforts": ["low", "high"]},
        "local-pro": {"cli_model": GEMINI}, "local-opus": {"cli_model": ANTHROPIC},
    });
    let seats = ["sol", "pro", "opus", "luna"].map(|name| json!({"family": name, "chain": [format!("local-{name}")]}));
    let council = json!({"seats": seats, "judge": {"chain": ["local-llama"]}});
    Site::with(&api::PROVIDER).configure(json!({
        "server": {"drain_s": 0.05},
        "providers": {"local": {"models": models, "concurrency": 64}},
        "consult": {"vendors": {"openai": ["local-sol"], "gemini": ["local-pro"], "anthropic": ["local-opus"]}},
        "council": {"capitoline": council},
    }))
}

/// For `COUNCIL_TOKEN`.
pub const TOKEN: &str = "made-up-token-0123456789";

/// A frontend on its own, since `capctl up` waits a second between starts.
pub fn frontend(site: &Site) -> (Daemon, Client) {
    let mut daemon = Daemon::start(&mut site.daemon_command("capitoline-frontend"));
    let address = |log: String| Some(log.split_once("listening on ")?.1.split_once('\n')?.0.to_owned());
    daemon.wait_until("its address", |daemon| address(daemon.stderr()).is_some());
    let client = Client::new(&format!("http://{}", address(daemon.stderr()).unwrap()));
    (daemon, client.with_key(TOKEN))
}

impl Client {
    pub fn consult(&self, body: &Value) -> Reply {
        self.begin("/v1/consult", body).into()
    }

    /// Gives the id of a job that must be accepted.
    #[track_caller]
    pub fn submit(&self, body: &Value) -> String {
        let reply = self.consult(body);
        assert_eq!(reply.status, 202, "{reply:#?}");
        reply.json()["job_id"].as_str().unwrap().into()
    }

    /// Submits a job, and gives it once it has finished.
    #[track_caller]
    pub fn outcome(&self, body: &Value) -> Value {
        self.finished(&self.submit(body))
    }

    #[track_caller]
    pub fn job(&self, id: &str) -> Value {
        self.get(&format!("/v1/jobs/{id}")).ok()
    }

    #[track_caller]
    pub fn job_when(&self, id: &str, field: &str, value: impl Into<Value>) -> Value {
        let value = value.into();
        wait_for(&format!("a job's {field} to be {value}"), || Some(self.job(id)).filter(|job| job[field] == value))
    }

    #[track_caller]
    pub fn finished(&self, id: &str) -> Value {
        wait_for("a job to finish", || Some(self.job(id)).filter(|job| job["finished_at"].is_string()))
    }

    /// `act` is `cancel` or `retry`.
    pub fn act_on(&self, id: &str, act: &str) -> Reply {
        self.begin(&format!("/v1/jobs/{id}/{act}"), &"").into()
    }

    pub fn delete_job(&self, id: &str) -> Reply {
        self.request(Method::DELETE, &format!("/v1/jobs/{id}")).send().unwrap().into()
    }

    #[track_caller]
    pub fn job_ids(&self, query: &str) -> Vec<String> {
        let page = self.get(&format!("/v1/jobs?{query}")).ok();
        page["jobs"].as_array().unwrap().iter().map(|job| job["id"].as_str().unwrap().into()).collect()
    }

    #[track_caller]
    pub fn export(&self, query: &str) -> Vec<Value> {
        let reply = self.get(&format!("/v1/export?{query}"));
        assert_eq!((reply.status, reply.header("content-type")), (200, "application/x-ndjson"));
        reply.body.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Gives the status of a refusal.
    pub fn subscribe(&self, path: &str) -> Result<Socket, u16> {
        let mut request = format!("{}{path}", self.url.replacen("http", "ws", 1)).into_client_request().unwrap();
        request.headers_mut().extend(self.request(Method::GET, path).build().unwrap().headers().clone());
        match tungstenite::client(request, self.connect()) {
            Ok((socket, _)) => Ok(Socket(socket)),
            Err(HandshakeError::Failure(tungstenite::Error::Http(response))) => Err(response.status().as_u16()),
            Err(error) => panic!("{error}"),
        }
    }
}

/// Its events, until the gateway closes it in good order.
#[derive(Debug)]
pub struct Socket(WebSocket<TcpStream>);

impl Socket {
    /// Reads on until the gateway closes it.
    pub fn close_code(mut self) -> Option<u16> {
        loop {
            if let Message::Close(frame) = self.0.read().unwrap() {
                return frame.map(|frame| frame.code.into());
            }
        }
    }
}

impl Iterator for Socket {
    type Item = Value;

    fn next(&mut self) -> Option<Value> {
        loop {
            match self.0.read().unwrap() {
                Message::Text(text) => return Some(serde_json::from_str(&text).unwrap()),
                Message::Close(_) => return None,
                _ => {}
            }
        }
    }
}
