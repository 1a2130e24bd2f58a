//! HTTP on a bare socket that stays open, so that no client library's time is counted.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use capitoline_tests::harness::Client;
use serde_json::Value;

pub struct Wire {
    connection: BufReader<TcpStream>,
    request: Vec<u8>,
}

impl Wire {
    /// For one request, to be sent again and again. With no body it is a GET.
    pub fn new(client: &Client, path: &str, body: Option<&Value>) -> Self {
        let (method, body) = body.map_or(("GET", String::new()), |body| ("POST", body.to_string()));
        let head = client.chat_head(body.len()).replacen("POST /v1/chat/completions", &format!("{method} {path}"), 1);
        Self { connection: BufReader::new(client.connect()), request: (head + &body).into_bytes() }
    }

    /// The time to the end of a response, which must be a success that holds `expected`.
    pub fn time(&mut self, expected: &str) -> Duration {
        self.attempt(expected).unwrap()
    }

    /// For a server that may fail under load.
    pub fn attempt(&mut self, expected: &str) -> Result<Duration, String> {
        let start = Instant::now();
        self.connection.get_ref().write_all(&self.request).map_err(|error| error.to_string())?;
        let (status, body) = self.response();
        let (took, body) = (start.elapsed(), String::from_utf8_lossy(&body));
        let succeeded = status.starts_with("HTTP/1.1 20") && body.contains(expected);
        succeeded.then_some(took).ok_or_else(|| format!("{status}: {body}"))
    }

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
        _ = self.connection.by_ref().take(length).read_to_end(body);
    }

    fn line(&mut self) -> String {
        let mut line = String::new();
        _ = self.connection.read_line(&mut line);
        line.trim_end().into()
    }
}
