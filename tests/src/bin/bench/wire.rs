//! HTTP on a bare socket that stays open, so that no client library's time is counted.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use capitoline_tests::harness::Client;
use capitoline_tests::standin::StandIn;
use serde_json::{Value, json};

use crate::race::Timer;

pub const CHAT: &str = "/v1/chat/completions";
pub const STAND_IN_CHAT: &str = "/compatible/v1/chat/completions";

/// One request, to be sent again and again.
pub struct Wire {
    client: Client,
    /// Made at the first use, since the gateway closes a connection that stays silent.
    connection: Option<Connection>,
    request: Vec<u8>,
    expected: &'static str,
}

impl Wire {
    pub fn new(client: &Client, line: &str, body: &str) -> Self {
        let head = client.chat_head(body.len()).replacen(&format!("POST {CHAT}"), line, 1);
        Self { client: client.clone(), connection: None, request: (head + body).into_bytes(), expected: "" }
    }

    pub fn get(client: &Client, path: &str) -> Self {
        Self::new(client, &format!("GET {path}"), "")
    }

    pub fn post(client: &Client, path: &str, body: &Value) -> Self {
        Self::new(client, &format!("POST {path}"), &body.to_string())
    }

    /// Calls a tool over MCP.
    pub fn tool(client: &Client, name: &str, arguments: &Value) -> Self {
        let params = json!({"name": name, "arguments": arguments});
        let message = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
        let client = client.with_header("accept", "application/json, text/event-stream");
        Self::post(&client, "/mcp", &message).expecting(r#""isError":false"#)
    }

    /// What a response must hold to count as a success.
    pub fn expecting(self, expected: &'static str) -> Self {
        Self { expected, ..self }
    }

    pub fn bytes(&self) -> usize {
        self.request.len()
    }

    /// The time to the end of a response, which must be a success.
    pub fn time(&mut self) -> Duration {
        self.attempt().unwrap()
    }

    pub fn timer(mut self) -> Timer {
        Box::new(move || self.time())
    }

    /// The time of a request that reaches `vendor`, whose record of large ones would fill the memory.
    pub fn call(&mut self, vendor: &StandIn) -> Duration {
        let took = self.time();
        vendor.forget_requests();
        took
    }

    /// For a server that may fail under load. The attempt after a failure has a new connection.
    pub fn attempt(&mut self) -> Result<Duration, String> {
        let mut connection =
            self.connection.take().unwrap_or_else(|| Connection(BufReader::new(self.client.connect())));
        let start = Instant::now();
        connection.0.get_ref().write_all(&self.request).map_err(|error| error.to_string())?;
        let (status, body) = connection.response();
        let (took, body) = (start.elapsed(), String::from_utf8_lossy(&body));
        if !status.starts_with("HTTP/1.1 20") || !body.contains(self.expected) {
            return Err(format!("expected a success with {}, and got {status}: {body:.600}", self.expected));
        }
        self.connection = Some(connection);
        Ok(took)
    }
}

struct Connection(BufReader<TcpStream>);

impl Connection {
    /// One that breaks off comes back short.
    fn response(&mut self) -> (String, Vec<u8>) {
        let (status, mut body) = (self.line(), Vec::new());
        let headers: Vec<_> = std::iter::repeat_with(|| self.line()).take_while(|line| !line.is_empty()).collect();
        let length = headers.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
        match length {
            Some(length) => self.read(length, &mut body),
            None => while self.chunk(&mut body) > 0 {},
        }
        (status, body)
    }

    fn chunk(&mut self, body: &mut Vec<u8>) -> u64 {
        let length = u64::from_str_radix(&self.line(), 16).unwrap_or(0);
        self.read(length, body);
        self.line();
        length
    }

    fn read(&mut self, length: u64, body: &mut Vec<u8>) {
        _ = self.0.by_ref().take(length).read_to_end(body);
    }

    fn line(&mut self) -> String {
        let mut line = String::new();
        _ = self.0.read_line(&mut line);
        line.trim_end().into()
    }
}
