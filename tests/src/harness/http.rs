//! A blocking HTTP client that shows exactly what the gateway sent.

use std::io::Write;
use std::net::TcpStream;

use reqwest::Method;
use reqwest::blocking::{RequestBuilder, Response};
use reqwest::header::HeaderMap;
use serde_json::{Value, json};

use super::PATIENCE;

pub(super) const CHAT: &str = "/v1/chat/completions";

/// A chat request with one user message.
pub fn chat(model: &str, prompt: &str) -> Value {
    json!({"model": model, "messages": [{"role": "user", "content": prompt}]})
}

/// `base` with `extra` laid over it: objects merge, and anything else replaces.
pub fn merged(base: Value, extra: Value) -> Value {
    match (base, extra) {
        (Value::Object(mut base), Value::Object(extra)) => {
            for (name, value) in extra {
                let slot = base.entry(name).or_insert(Value::Null);
                *slot = merged(slot.take(), value);
            }
            base.into()
        }
        (_, extra) => extra,
    }
}

#[derive(Clone)]
pub struct Client {
    pub url: String,
    pub key: Option<String>,
    headers: Vec<(String, String)>,
    http: reqwest::blocking::Client,
}

impl Client {
    pub fn new(url: &str) -> Self {
        // No pool, since tests kill the other end; no certificates, since loading them is slow.
        let builder = reqwest::blocking::Client::builder().no_proxy().pool_max_idle_per_host(0).tls_certs_only([]);
        Self { url: url.into(), key: None, headers: Vec::new(), http: builder.timeout(PATIENCE).build().unwrap() }
    }

    pub fn keyless(&self) -> Self {
        Self { key: None, ..self.clone() }
    }

    pub fn with_key(&self, key: &str) -> Self {
        Self { key: Some(key.into()), ..self.clone() }
    }

    pub fn with_header(&self, name: &str, value: &str) -> Self {
        Self { headers: [&self.headers[..], &[(name.into(), value.into())]].concat(), ..self.clone() }
    }

    fn all_headers(&self) -> impl Iterator<Item = (String, String)> {
        let bearer = self.key.iter().map(|key| ("authorization".into(), format!("Bearer {key}")));
        bearer.chain(self.headers.iter().cloned())
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.http.request(method, format!("{}{path}", self.url));
        self.all_headers().fold(request, |request, (name, value)| request.header(name, value))
    }

    pub fn get(&self, path: &str) -> Reply {
        self.request(Method::GET, path).send().unwrap().into()
    }

    /// Posts a body, which need not be valid JSON, and returns once the headers are in.
    pub fn begin(&self, path: &str, body: &impl ToString) -> Response {
        let request = self.request(Method::POST, path).header("content-type", "application/json");
        request.body(body.to_string()).send().unwrap()
    }

    pub fn post(&self, path: &str, body: &impl ToString) -> Reply {
        self.begin(path, body).into()
    }

    pub fn delete(&self, path: &str) -> Reply {
        self.request(Method::DELETE, path).send().unwrap().into()
    }

    pub fn chat(&self, body: &impl ToString) -> Reply {
        self.post(CHAT, body)
    }

    pub fn connect(&self) -> TcpStream {
        let connection = TcpStream::connect(self.url.trim_start_matches("http://")).unwrap();
        connection.set_nodelay(true).unwrap();
        connection.set_read_timeout(Some(PATIENCE)).unwrap();
        connection
    }

    /// The bytes of a chat request, up to its body.
    pub fn chat_head(&self, length: usize) -> String {
        let host = self.url.trim_start_matches("http://");
        let headers: String = self.all_headers().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let framing = format!("content-type: application/json\r\ncontent-length: {length}\r\n");
        format!("POST {CHAT} HTTP/1.1\r\nhost: {host}\r\n{headers}{framing}\r\n")
    }

    /// Sends a chat request and leaves the reply unread. Dropping the connection hangs up.
    pub fn dial(&self, body: &Value) -> TcpStream {
        let (mut connection, body) = (self.connect(), body.to_string());
        connection.write_all((self.chat_head(body.len()) + &body).as_bytes()).unwrap();
        connection
    }
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

impl From<Response> for Reply {
    fn from(response: Response) -> Self {
        Self { status: response.status().as_u16(), headers: response.headers().clone(), body: response.text().unwrap() }
    }
}

impl Reply {
    #[track_caller]
    pub fn header(&self, name: &str) -> &str {
        let Some(value) = self.headers.get(name) else { panic!("no {name} in {self:#?}") };
        value.to_str().unwrap()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        let Ok(body) = serde_json::from_str(&self.body) else { panic!("not JSON: {self:#?}") };
        body
    }

    /// The body of a reply that must be a 200.
    #[track_caller]
    pub fn ok(&self) -> Value {
        assert_eq!(self.status, 200, "{self:#?}");
        self.json()
    }

    /// The text of a completion.
    #[track_caller]
    pub fn answer(&self) -> String {
        self.ok()["choices"][0]["message"]["content"].as_str().expect("the completion has no text").into()
    }

    /// Asserts the status, the code and the shape that all errors share, and returns the message.
    #[track_caller]
    pub fn assert_error(&self, status: u16, code: &str) -> String {
        let error = &self.json()["error"];
        assert_eq!((self.status, error["code"].as_str()), (status, Some(code)), "{self:#?}");
        assert!(error["type"].is_string() && error.get("param").is_some(), "{error}");
        assert!(self.headers.contains_key("x-request-id"), "{self:#?}");
        error["message"].as_str().expect("the error has no message").into()
    }

    /// Asserts a 400 whose `param` is `field` or a part of it, and returns the message.
    #[track_caller]
    pub fn assert_refuses(&self, field: &str) -> String {
        let message = self.assert_error(400, "bad_request");
        let named = self.json()["error"]["param"].as_str().is_some_and(|param| param.starts_with(field));
        assert!(named, "expected param {field} in {}", self.body);
        message
    }
}
