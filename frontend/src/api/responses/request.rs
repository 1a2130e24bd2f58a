//! A Responses request's fields. Null means absent, and a field with an empty or default value asks for nothing.

use std::{collections::BTreeMap, num::NonZeroU32};

use capitoline_config::{Config, Limits};
use capitoline_proto::Sampling;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json, value::RawValue};

use super::input::{self, InputItem, Placed};
use crate::{
    api::{
        format::Format,
        reader::Reader,
        tools::{self, Dialect, Tool},
        wire::{self, TextOr},
    },
    ask::{
        self, Ask, FieldNames,
        tools::{Choice, Tools},
    },
    error::ApiError,
};

#[derive(Deserialize, JsonSchema)]
pub struct ResponsesRequest {
    model: String,
    input: Option<TextOr<InputItem>>,
    /// For this turn alone.
    instructions: Option<String>,
    previous_response_id: Option<String>,
    /// The response is kept unless it is false. Only if it is true is a council also kept as a job.
    store: Option<bool>,
    stream: Option<bool>,
    reasoning: Option<Reasoning>,
    text: Option<TextSettings>,
    tools: Option<Vec<Tool>>,
    /// `auto`, `none` or `required`, or a function by name, in any dialect's form.
    #[serde(default)]
    #[schemars(extend("type" = ["string", "object", "null"]))]
    tool_choice: Value,
    parallel_tool_calls: Option<bool>,
    temperature: Option<f64>,
    top_p: Option<f64>,
    max_output_tokens: Option<NonZeroU32>,
    metadata: Option<BTreeMap<String, String>>,
    truncation: Option<String>,
    service_tier: Option<String>,
    /// Refused unless it is 1.
    n: Option<u32>,
    /// Refused.
    background: Option<bool>,
    /// Refused.
    top_logprobs: Option<u32>,
    /// Refused.
    #[schemars(with = "Option<serde_json::Value>")]
    conversation: Option<Box<RawValue>>,
    /// Refused.
    #[schemars(with = "Option<serde_json::Value>")]
    prompt: Option<Box<RawValue>>,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
struct Reasoning {
    effort: Option<String>,
    summary: Option<String>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
struct TextSettings {
    format: Option<Format>,
    verbosity: Option<String>,
}

/// What a response repeats of its request.
#[derive(Serialize, JsonSchema)]
pub struct Settings {
    model: String,
    instructions: Option<String>,
    pub previous_response_id: Option<String>,
    /// Whether it is stored: false also when storing it failed.
    pub store: bool,
    reasoning: Reasoning,
    /// LangChain parses a streamed answer only if this names a schema.
    text: TextSettings,
    tools: Vec<Tool>,
    #[schemars(extend("type" = ["string", "object"]))]
    tool_choice: Value,
    parallel_tool_calls: bool,
    temperature: Option<f64>,
    top_p: Option<f64>,
    max_output_tokens: Option<NonZeroU32>,
    metadata: BTreeMap<String, String>,
}

impl ResponsesRequest {
    pub fn is_streamed(&self) -> bool {
        self.stream == Some(true)
    }

    /// Storing is the default here, and a default is no request to keep every member's answer.
    pub fn wants_job(&self, config: &Config) -> bool {
        self.store == Some(true) && config.enabled_council(&self.model).is_some()
    }

    pub fn take_input(&mut self) -> Vec<InputItem> {
        self.input.take().map(TextOr::into_list).unwrap_or_default()
    }

    pub fn settings(&self) -> Result<Settings, ApiError> {
        let tool_choice = match tools::choice(&self.tool_choice)? {
            Choice::Auto => json!("auto"),
            Choice::None => json!("none"),
            Choice::Required => json!("required"),
            Choice::Named(name) => json!({ "type": "function", "name": name }),
        };
        let format = self.text.as_ref().and_then(|text| text.format.clone()).unwrap_or_default();
        Ok(Settings {
            model: self.model.clone(),
            instructions: self.instructions.clone(),
            previous_response_id: self.previous_response_id.clone().filter(|id| !id.is_empty()),
            store: self.store != Some(false),
            reasoning: self.reasoning.clone().unwrap_or_default(),
            text: TextSettings { format: Some(format.completed()), verbosity: None },
            tools: self.tools.iter().flatten().cloned().map(Tool::bare).collect(),
            tool_choice,
            parallel_tool_calls: self.parallel_tool_calls != Some(false),
            temperature: self.temperature,
            top_p: self.top_p,
            max_output_tokens: self.max_output_tokens,
            metadata: self.metadata.clone().unwrap_or_default(),
        })
    }

    pub fn refuse_unsupported(&self) -> Result<(), ApiError> {
        wire::refuse([
            wire::one_choice(self.n),
            ("background", self.background == Some(true), "a response is made while its client waits; stream it"),
            ("top_logprobs", self.top_logprobs.is_some_and(|count| count > 0), "the CLIs report no probabilities"),
            (
                "conversation",
                wire::given(self.conversation.as_deref()),
                "conversations are not kept; use previous_response_id",
            ),
            ("prompt", wire::given(self.prompt.as_deref()), "prompt templates are not kept; send instructions"),
        ])
    }

    pub async fn into_ask(
        self,
        items: Vec<Placed>,
        mut ignored: Vec<String>,
        limits: &Limits,
    ) -> Result<Ask, ApiError> {
        let names = FieldNames {
            messages: "input",
            effort: "reasoning.effort",
            max_tokens: "max_output_tokens",
            schema: "text.format",
        };
        let (reasoning, text) = (self.reasoning.unwrap_or_default(), self.text.unwrap_or_default());
        let mut reader = Reader::new(names.messages, limits, &mut ignored);
        reader.ignore_unless("reasoning.summary", reasoning.summary.as_deref(), &["auto"]);
        reader.ignore_unless("text.verbosity", text.verbosity.as_deref(), &["medium"]);
        reader.ignore_unless("truncation", self.truncation.as_deref(), &["disabled"]);
        reader.ignore_unless("service_tier", self.service_tier.as_deref(), &["auto", "default"]);
        reader.conversation.instruct(self.instructions.unwrap_or_default());
        for (item, param) in items {
            input::read(&mut reader, item, &param).await?;
        }
        let mut prompt = reader.finish()?;
        let (offers, choice) = (tools::offers(self.tools, Dialect::Responses)?, tools::choice(&self.tool_choice)?);
        Tools { offers, choice, parallel: self.parallel_tool_calls != Some(false) }.add_to(&mut prompt, limits).await?;
        let max_tokens = self.max_output_tokens.map(NonZeroU32::get);
        prompt.sampling =
            Sampling { temperature: self.temperature, top_p: self.top_p, max_tokens, ..Sampling::default() };
        let effort = ask::effort(reasoning.effort.as_deref(), names.effort)?;
        let schema = text.format.unwrap_or_default().into_schema(limits, names.schema).await?;
        Ok(Ask { model: self.model, effort, prompt, schema, ignored, names, ..Ask::default() })
    }
}
