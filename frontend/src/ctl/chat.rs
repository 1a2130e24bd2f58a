//! A chat completion, as the commands ask for one.

use reqwest::{Method, RequestBuilder};
use serde_json::json;

use super::Client;

#[derive(Default)]
pub struct Chat<'a> {
    pub model: &'a str,
    pub system: Option<&'a str>,
    pub prompt: &'a str,
    pub effort: Option<&'a str>,
    pub stream: bool,
}

impl Chat<'_> {
    pub fn request(&self, client: &Client) -> RequestBuilder {
        let system = self.system.map(|text| json!({ "role": "system", "content": text }));
        let messages: Vec<_> = system.into_iter().chain([json!({ "role": "user", "content": self.prompt })]).collect();
        let body = json!({
            "model": self.model, "messages": messages, "reasoning_effort": self.effort, "stream": self.stream,
        });
        client.request(Method::POST, &["v1", "chat", "completions"]).json(&body)
    }
}
