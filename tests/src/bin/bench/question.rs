//! One question, as each interface would have it sent.

use std::io::Cursor;

use base64::prelude::*;
use capitoline_tests::harness::{Client, Gateway, merged};
use capitoline_tests::standin::StandIn;
use image::{ImageFormat, RgbImage};
use serde_json::{Value, json};

use crate::wire::{CHAT, STAND_IN_CHAT, Wire};

#[derive(Clone, Default)]
pub struct Question {
    /// Earlier turns, the user's first.
    pub history: Vec<String>,
    pub prompt: String,
    /// PNG, in base64.
    pub images: Vec<String>,
    pub schema: Option<Value>,
    /// The parameters of each.
    pub tools: Vec<Value>,
    pub stop: Vec<String>,
    pub stream: bool,
}

#[derive(Clone, Copy, PartialEq, strum::Display)]
pub enum Interface {
    #[strum(to_string = "chat")]
    Chat,
    Responses,
    #[strum(to_string = "Responses unstored")]
    Unstored,
    Messages,
    #[strum(to_string = "MCP ask_model")]
    McpAsk,
    #[strum(to_string = "MCP consult")]
    McpConsult,
    #[strum(to_string = "waited consultation")]
    Consult,
}

const STOPPED: &str = r#""finish_reason":"stop""#;
pub const DONE: &str = r#""state":"done""#;

impl Question {
    pub fn of(prompt: impl Into<String>) -> Self {
        Self { prompt: prompt.into(), ..Self::default() }
    }

    /// The stand-in sends a chunk for each word.
    pub fn answered_in(count: usize) -> Self {
        Self::of(format!("[[say:{}]]", words(count)))
    }

    pub fn through(&self, interface: Interface, client: &Client, model: &str) -> Wire {
        let post = |path, body| Wire::post(client, path, &without_blanks(merged(body, json!({"model": model}))));
        let completed = if self.stream { "response.completed" } else { r#""status":"completed""# };
        let consultation = json!({"prompt": self.prompt, "schema": self.schema, "vendors": ["openai"], "wait": true});
        match interface {
            Interface::Chat => post(CHAT, self.chat()).expecting(STOPPED),
            Interface::Responses => post("/v1/responses", self.responses(true)).expecting(completed),
            Interface::Unstored => post("/v1/responses", self.responses(false)).expecting(completed),
            Interface::Messages => post("/v1/messages", self.messages()).expecting(r#""stop_reason":"end_turn""#),
            Interface::McpAsk => {
                Wire::tool(client, "ask_model", &json!({"model": model, "prompt": self.prompt, "images": self.images}))
            }
            Interface::McpConsult => Wire::tool(client, "consult", &without_blanks(consultation)).expecting(DONE),
            Interface::Consult => Wire::post(client, "/v1/consult", &without_blanks(consultation)).expecting(DONE),
        }
    }

    /// The runner always asks for a stream.
    pub fn directly(&self, vendor: &StandIn) -> Wire {
        let body = without_blanks(merged(self.chat(), json!({"model": "direct", "stream": true})));
        Wire::post(&Client::new(&vendor.url()), STAND_IN_CHAT, &body).expecting(STOPPED)
    }

    /// A feature that the gateway had dropped would look fast.
    pub fn assert_arrived(&self, gateway: &Gateway) {
        let sent = &gateway.vendor.only_request().prompt;
        let arrived = (sent.turns.len(), sent.last_turn().images.len(), sent.tools.len(), sent.schema.is_some());
        assert_eq!(arrived, (self.history.len() + 1, self.images.len(), self.tools.len(), self.schema.is_some()));
    }

    fn chat(&self) -> Value {
        let tools = self.tools(|name, it| json!({"type": "function", "function": {"name": name, "parameters": it}}));
        let format = |schema| json!({"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}});
        json!({
            "messages": self.turns("text", |png| json!({"type": "image_url", "image_url": {"url": data_url(png)}})),
            "tools": tools, "response_format": self.schema.as_ref().map(format), "stop": self.stop, "stream": self.stream,
        })
    }

    fn responses(&self, store: bool) -> Value {
        let format = |schema| json!({"format": {"type": "json_schema", "name": "answer", "schema": schema}});
        json!({
            "input": self.turns("input_text", |png| json!({"type": "input_image", "image_url": data_url(png)})),
            "tools": self.tools(|name, it| json!({"type": "function", "name": name, "parameters": it})),
            "text": self.schema.as_ref().map(format), "stream": self.stream, "store": store,
        })
    }

    fn messages(&self) -> Value {
        let source = |png: &str| json!({"type": "base64", "media_type": "image/png", "data": png});
        let format = |schema| json!({"format": {"type": "json_schema", "schema": schema}});
        json!({
            "messages": self.turns("text", |png| json!({"type": "image", "source": source(png)})),
            "tools": self.tools(|name, it| json!({"name": name, "input_schema": it})), "max_tokens": 32_000,
            "output_config": self.schema.as_ref().map(format), "stop_sequences": self.stop, "stream": self.stream,
        })
    }

    fn turns(&self, text_type: &str, image: impl Fn(&str) -> Value) -> Value {
        let parts = self.images.iter().map(|png| image(png)).chain([json!({"type": text_type, "text": self.prompt})]);
        let last = if self.images.is_empty() { json!(self.prompt) } else { parts.collect() };
        let contents = self.history.iter().map(|text| json!(text)).chain([last]);
        let roles = ["user", "assistant"].into_iter().cycle();
        contents.zip(roles).map(|(content, role)| json!({"role": role, "content": content})).collect()
    }

    fn tools(&self, tool: impl Fn(String, &Value) -> Value) -> Value {
        self.tools.iter().enumerate().map(|(n, parameters)| tool(format!("tool_{n}"), parameters)).collect()
    }
}

fn without_blanks(mut body: Value) -> Value {
    body.as_object_mut().unwrap().retain(|_, value| !value.is_null() && *value != json!([]));
    body
}

fn data_url(png: &str) -> String {
    format!("data:image/png;base64,{png}")
}

/// Ten bytes each, with something to escape now and then.
pub fn words(count: usize) -> String {
    (0..count)
        .map(|n| if n % 10 == 9 { format!("\"é{n:04}\"\n ", n = n % 10_000) } else { format!("w{n:08} ") })
        .collect()
}

/// A PNG in base64: a gradient with grain, which packs about as badly as a photograph.
pub fn picture(side: u32) -> String {
    let (mut grain, mut bytes) = (fastrand::Rng::with_seed(1), Cursor::new(Vec::new()));
    let pixel = |x, y| [x, y, (x + y) / 2].map(|along: u32| (along * 220 / side) as u8 + grain.u8(..32)).into();
    RgbImage::from_fn(side, side, pixel).write_to(&mut bytes, ImageFormat::Png).unwrap();
    BASE64_STANDARD.encode(bytes.into_inner())
}
