//! A streamed chat completion, read as it arrives.

use std::io::{BufRead, BufReader, Lines};

use reqwest::blocking::Response;
use serde_json::{Value, json};

use super::http::{CHAT, Client, Reply, merged};

impl Client {
    pub fn stream(&self, body: &Value) -> Events {
        Events::new(self.begin(CHAT, &merged(body.clone(), json!({"stream": true}))))
    }
}

pub struct Events {
    lines: Lines<BufReader<Response>>,
    seen: Transcript,
}

impl Events {
    #[track_caller]
    fn new(response: Response) -> Self {
        assert_eq!(response.status(), 200, "{:#?}", Reply::from(response));
        assert!(response.headers()["content-type"].as_bytes().starts_with(b"text/event-stream"));
        Self { lines: BufReader::new(response).lines(), seen: Transcript::default() }
    }

    /// Reads on until what has arrived satisfies `enough`.
    #[track_caller]
    pub fn read_until(&mut self, enough: impl Fn(&Transcript) -> bool) {
        while !enough(&self.seen) {
            assert!(self.read_line(), "the stream ended early: {:#?}", self.seen);
        }
    }

    pub fn finish(mut self) -> Transcript {
        while self.read_line() {}
        self.seen
    }

    fn read_line(&mut self) -> bool {
        let Some(line) = self.lines.next() else { return false };
        match line.unwrap().strip_prefix("data: ") {
            Some("[DONE]") => self.seen.done = true,
            Some(data) => self.seen.chunks.push(serde_json::from_str(data).unwrap()),
            None => {}
        }
        true
    }
}

#[derive(Debug, Default)]
pub struct Transcript {
    pub chunks: Vec<Value>,
    /// Whether `[DONE]` has arrived.
    pub done: bool,
}

impl Transcript {
    /// One field of every delta, joined.
    pub fn joined(&self, field: &str) -> String {
        self.chunks.iter().filter_map(|chunk| chunk["choices"][0]["delta"][field].as_str()).collect()
    }

    pub fn text(&self) -> String {
        self.joined("content")
    }

    /// The chunks that have a value at a JSON pointer.
    pub fn having(&self, pointer: &str) -> Vec<&Value> {
        self.chunks.iter().filter(|chunk| chunk.pointer(pointer).is_some_and(|value| !value.is_null())).collect()
    }

    /// The one chunk with a finish reason, in a stream that ended well.
    #[track_caller]
    pub fn finishing_chunk(&self) -> &Value {
        let finishing = self.having("/choices/0/finish_reason");
        assert!(self.done && finishing.len() == 1 && self.having("/error").is_empty(), "{self:#?}");
        finishing[0]
    }

    /// Asserts that the stream's last word is this error, and that nothing in it claims success.
    #[track_caller]
    pub fn assert_error(&self, code: &str) {
        assert_eq!(self.chunks.last().unwrap()["error"]["code"], code, "{self:#?}");
        assert!(self.having("/choices/0/finish_reason").is_empty(), "{self:#?}");
    }
}
