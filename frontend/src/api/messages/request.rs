//! A Messages request's fields. Null means absent, and a field with an empty or default value asks for nothing.

use std::num::NonZeroU32;

use capitoline_config::Limits;
use capitoline_proto::Sampling;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, value::RawValue};

use super::{
    content::{self, InputBlock, InputMessage},
    errors,
};
use crate::{
    api::{
        format::{self, Format},
        reader::Reader,
        tools::{self, Dialect, Tool},
        wire::{self, TextOr},
    },
    ask::{self, Ask, FieldNames, tools::Tools},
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
    tools: Option<Vec<Tool>>,
    /// `auto`, `none` or `required`, or a function by name, in any dialect's form.
    #[serde(default)]
    #[schemars(extend("type" = ["string", "object", "null"]))]
    tool_choice: Value,
    service_tier: Option<String>,
    /// The gateway's own: it keeps a council as a job.
    store: Option<bool>,
    /// Refused unless it is 1.
    n: Option<u32>,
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
    kind: Option<String>,
    budget_tokens: Option<u64>,
    display: Option<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
struct OutputConfig {
    effort: Option<String>,
    format: Option<Format>,
}

impl MessagesRequest {
    pub fn is_streamed(&self) -> bool {
        self.stream == Some(true)
    }

    pub fn shows_thinking(&self) -> bool {
        self.thinking.as_ref().is_some_and(|Thinking { kind, display, .. }| {
            !matches!(kind.as_deref(), None | Some("" | "disabled")) && display.as_deref() != Some("omitted")
        })
    }

    pub async fn into_ask(self, mut ignored: Vec<String>, limits: &Limits) -> Result<Ask, ApiError> {
        let servers = self.mcp_servers.is_some_and(|servers| !servers.is_empty());
        wire::refuse([
            wire::one_choice(self.n),
            (
                errors::THREAD,
                wire::given(self.thread.as_deref()),
                "conversations are not kept; send all of the messages",
            ),
            ("mcp_servers", servers, "the gateway calls no tools; offer them in tools, and run them in the client"),
        ])?;
        let mut names = FieldNames { effort: "output_config.effort", ..FieldNames::default() };
        let mut reader = Reader::new(names.messages, limits, &mut ignored);
        reader.ignore_unless("service_tier", self.service_tier.as_deref(), &["auto", "standard_only"]);
        if self.thinking.is_some_and(|thinking| thinking.budget_tokens.is_some()) {
            reader.ignore("thinking.budget_tokens");
        }
        if self.tools.iter().flatten().any(|tool| tool.cache_control.is_some()) {
            reader.ignore("cache_control");
        }
        let (offers, choice) = (tools::offers(self.tools, Dialect::Messages)?, tools::choice(&self.tool_choice)?);
        content::read(&mut reader, self.system, self.messages).await?;
        let mut prompt = reader.finish()?;
        let parallel = self.tool_choice[tools::ONE_CALL] != true;
        Tools { offers, choice, parallel }.add_to(&mut prompt, limits).await?;
        let max_tokens = self.max_tokens.map(NonZeroU32::get);
        prompt.sampling =
            Sampling { temperature: self.temperature, top_p: self.top_p, max_tokens, ..Sampling::default() };
        let OutputConfig { effort, format } = self.output_config.unwrap_or_default();
        names.schema = if format.is_some() { "output_config.format" } else { "output_format" };
        let schema = format.or(self.output_format).unwrap_or_default().into_schema(limits, names.schema).await?;
        let effort = ask::effort(effort.as_deref(), names.effort)?;
        let sequences = self.stop_sequences.unwrap_or_default();
        let stop = format::stops(sequences, schema.as_ref(), "stop_sequences", &mut ignored)?;
        Ok(Ask { model: self.model, effort, prompt, schema, stop, ignored, names, store: self.store == Some(true) })
    }
}
