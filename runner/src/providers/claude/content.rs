//! The text and the tool calls of Claude's answer. Under a schema, the text is a call of a tool of the CLI's.

use std::sync::Arc;

use capitoline_proto::{Delta, Output, Prompt};
use serde_json::Value;

use super::offer;
use crate::providers::{Actions, tools};

#[derive(Default)]
pub struct Content {
    pub prompt: Arc<Prompt>,
    /// Held back under a schema, where it counts as the answer only if no JSON comes.
    prose: String,
    json: Option<String>,
    /// The open block is that JSON.
    in_json: bool,
    pub wrote_text: bool,
    pub calls: u32,
}

impl Content {
    pub fn new(prompt: Arc<Prompt>) -> Self {
        Self { prompt, ..Self::default() }
    }

    fn is_structured(&self) -> bool {
        matches!(self.prompt.output, Output::Json(_))
    }

    pub fn text(&mut self, text: String, out: &mut Actions) {
        if self.is_structured() { self.prose += &text } else { self.write(text, out) }
    }

    pub fn open_call(&mut self, block: &Value, out: &mut Actions) {
        self.in_json = self.is_structured() && block["name"] == offer::SCHEMA_TOOL;
        if self.in_json {
            self.json = Some(String::new());
            return;
        }
        match tools::called(&self.prompt, &block["name"], offer::alias) {
            Ok(name) => out.delta(Delta::ToolCall { id: block["id"].as_str().unwrap_or_default().into(), name }),
            Err(failure) => out.end(Err(failure)),
        }
        self.calls += 1;
    }

    pub fn arguments(&mut self, more: String, out: &mut Actions) {
        match (&mut self.json, self.calls.checked_sub(1)) {
            (Some(json), _) if self.in_json => *json += &more,
            (_, Some(index)) => out.delta(Delta::ToolArguments { index, json: more }),
            _ => {}
        }
    }

    /// Sends what was held back.
    pub fn close(&mut self, out: &mut Actions) {
        let prose = std::mem::take(&mut self.prose);
        // A call with no arguments streams none.
        let text = self.json.take().map_or(prose, |json| if json.is_empty() { "{}".into() } else { json });
        self.write(text, out);
    }

    fn write(&mut self, text: String, out: &mut Actions) {
        self.wrote_text |= !text.trim().is_empty();
        out.delta(Delta::Text(text));
    }
}
