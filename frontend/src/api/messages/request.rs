//! A Messages request's fields. Null means absent, and a field with an empty or default value asks for nothing.

use std::num::NonZeroU32;

use capitoline_config::Limits;
use capitoline_proto::Sampling;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{
    content::{self, InputBlock, InputMessage},
    errors,
};
use crate::{
    api::{
        reader::{self, Format, Reader, required},
        wire::{self, TextOr},
    },
    ask::{
        self, Ask, FieldNames, Stops,
        tools::{Choice, Offer, Tools},
    },
    error::ApiError,
};

#[derive(Deserialize, JsonSchema)]
pub struct MessagesRequest {
    pub model: String,
    messages: Vec<InputMessage>,
    system: Option<TextOr<InputBlock>>,
    stream: Option<bool>,
    max_tokens: Option<NonZeroU32>,
    temperature: Option<f64>,
    top_p: Option<f64>,
    stop_sequences: Option<Vec<String>>,
    thinking: Option<Thinking>,
    output_config: Option<OutputConfig>,
    /// The earlier name of `output_config.format`.
    output_format: Option<Format>,
    tools: Option<Vec<ClientTool>>,
    tool_choice: Option<ToolUse>,
    service_tier: Option<String>,
    /// Refused.
    #[schemars(with = "Option<serde_json::Value>")]
    thread: Option<Box<RawValue>>,
    /// Refused.
    #[schemars(with = "Option<Vec<serde_json::Value>>")]
    mcp_servers: Option<Vec<Box<RawValue>>>,
}

/// Decides whether thinking is shown. The effort decides how much there is.
#[derive(Deserialize, JsonSchema)]
struct Thinking {
    #[serde(rename = "type")]
    kind: String,
    budget_tokens: Option<u64>,
    display: Option<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
struct OutputConfig {
    effort: Option<String>,
    format: Option<Format>,
}

#[derive(Deserialize, JsonSchema)]
struct ClientTool {
    #[serde(rename = "type")]
    kind: Option<String>,
    name: Option<String>,
    description: Option<String>,
    #[schemars(with = "Option<serde_json::Value>")]
    input_schema: Option<Box<RawValue>>,
    strict: Option<bool>,
    #[schemars(with = "Option<serde_json::Value>")]
    cache_control: Option<Box<RawValue>>,
    #[schemars(with = "Option<Vec<serde_json::Value>>")]
    input_examples: Option<Vec<Box<RawValue>>>,
}

impl ClientTool {
    fn into_offer(self, reader: &mut Reader<'_>, param: &str) -> Result<Offer, ApiError> {
        if let Some(kind) = self.kind.filter(|kind| kind != "custom") {
            return Err(reader::not_a_function(&kind, param));
        }
        if self.cache_control.is_some() {
            reader.ignore("cache_control");
        }
        if self.input_examples.is_some_and(|examples| !examples.is_empty()) {
            reader.ignore("tools.input_examples");
        }
        let (name, strict) = (required(self.name, param, "name")?, self.strict == Some(true));
        Ok(Offer { name, description: self.description, parameters: self.input_schema, strict })
    }
}

#[derive(Default, Deserialize, JsonSchema)]
struct ToolUse {
    #[serde(rename = "type")]
    kind: Use,
    name: Option<String>,
    disable_parallel_tool_use: Option<bool>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Use {
    #[default]
    Auto,
    None,
    Any,
    Tool,
}

impl ToolUse {
    fn of(self, offers: Vec<Offer>) -> Result<Tools, ApiError> {
        let choice = match self.kind {
            Use::Auto => Choice::Auto,
            Use::None => Choice::None,
            Use::Any => Choice::Required,
            Use::Tool => Choice::Named(required(self.name, "tool_choice", "name")?),
        };
        Ok(Tools { offers, choice, parallel: self.disable_parallel_tool_use != Some(true) })
    }
}

impl MessagesRequest {
    pub fn is_streamed(&self) -> bool {
        self.stream == Some(true)
    }

    pub fn shows_thinking(&self) -> bool {
        let shown = |thinking: &Thinking| thinking.kind != "disabled" && thinking.display.as_deref() != Some("omitted");
        self.thinking.as_ref().is_some_and(shown)
    }

    pub async fn into_ask(self, mut ignored: Vec<String>, limits: &Limits) -> Result<Ask, ApiError> {
        let servers = self.mcp_servers.is_some_and(|servers| !servers.is_empty());
        wire::refuse([
            (errors::THREAD, self.thread.is_some(), "conversations are not kept; send all of the messages"),
            ("mcp_servers", servers, "the gateway calls no tools; offer them in tools, and run them in the client"),
        ])?;
        let mut names = FieldNames { effort: "output_config.effort", ..FieldNames::default() };
        let mut reader = Reader::new(names.messages, limits, &mut ignored);
        reader.ignore_unless("service_tier", self.service_tier.as_deref(), &["auto", "standard_only"]);
        if self.thinking.is_some_and(|thinking| thinking.budget_tokens.is_some()) {
            reader.ignore("thinking.budget_tokens");
        }
        let offers = reader::offers(self.tools, |tool, param| tool.into_offer(&mut reader, param))?;
        content::read(&mut reader, self.system, self.messages).await?;
        let mut prompt = reader.finish()?;
        self.tool_choice.unwrap_or_default().of(offers)?.add_to(&mut prompt, limits)?;
        let max_tokens = self.max_tokens.map(NonZeroU32::get);
        prompt.sampling =
            Sampling { temperature: self.temperature, top_p: self.top_p, max_tokens, ..Sampling::default() };
        let OutputConfig { effort, format } = self.output_config.unwrap_or_default();
        names.schema = if format.is_some() { "output_config.format" } else { "output_format" };
        let schema = format.or(self.output_format).unwrap_or_default().into_schema(limits, names.schema)?;
        let effort = ask::effort(effort.as_deref(), names.effort)?;
        let stop = Stops::new(self.stop_sequences.unwrap_or_default(), "stop_sequences")?;
        Ok(Ask { model: self.model, effort, prompt, schema, stop, ignored, names, store: false })
    }
}
