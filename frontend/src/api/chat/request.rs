//! A chat request's fields. Null means absent, and a field with an empty or default value asks for nothing.

use std::num::NonZeroU32;

use capitoline_config::Limits;
use capitoline_proto::Sampling;
use schemars::JsonSchema;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Value, value::RawValue};

use super::messages::{self, Message};
use crate::{
    api::{
        format::{self, Format},
        reader::Reader,
        tools::{self, Dialect, Tool},
        wire::{self, TextOr},
    },
    ask::{self, Ask, FieldNames, Schema, tools::Tools},
    error::ApiError,
};

#[derive(Deserialize, JsonSchema)]
pub struct ChatRequest {
    pub model: String,
    messages: Vec<Message>,
    stream: Option<bool>,
    store: Option<bool>,
    stream_options: Option<StreamOptions>,
    reasoning_effort: Option<String>,
    stop: Option<TextOr<String>>,
    temperature: Option<f64>,
    top_p: Option<f64>,
    max_tokens: Option<NonZeroU32>,
    max_completion_tokens: Option<NonZeroU32>,
    seed: Option<i64>,
    presence_penalty: Option<f64>,
    frequency_penalty: Option<f64>,
    n: Option<u32>,
    logprobs: Option<bool>,
    top_logprobs: Option<u32>,
    modalities: Option<Vec<String>>,
    service_tier: Option<String>,
    tools: Option<Vec<Tool>>,
    /// Refused.
    #[schemars(with = "Option<Vec<Value>>")]
    functions: Option<Box<RawValue>>,
    /// `auto`, `none` or `required`, or a function by name, in any dialect's form.
    #[serde(default)]
    #[schemars(extend("type" = ["string", "object", "null"]))]
    tool_choice: Value,
    /// Refused.
    #[schemars(with = "Option<Value>")]
    function_call: Option<Box<RawValue>>,
    /// Refused.
    #[schemars(with = "Option<Value>")]
    audio: Option<Box<RawValue>>,
    /// Ignored. Unlike other fields, it asks for something even when it is empty.
    #[schemars(with = "Option<Value>")]
    web_search_options: Option<IgnoredAny>,
    parallel_tool_calls: Option<bool>,
    response_format: Option<ResponseFormat>,
}

#[derive(Deserialize, JsonSchema)]
struct StreamOptions {
    include_usage: Option<bool>,
}

#[derive(Default, Deserialize, JsonSchema)]
struct ResponseFormat {
    #[serde(rename = "type")]
    kind: Option<String>,
    json_schema: Option<Format>,
}

impl ResponseFormat {
    async fn into_schema(self, limits: &Limits) -> Result<Option<Schema>, ApiError> {
        let mut format = self.json_schema.unwrap_or_default();
        format.kind = self.kind;
        format.into_schema_at(limits, "response_format.type", "response_format.json_schema.schema").await
    }
}

impl ChatRequest {
    pub fn is_streamed(&self) -> bool {
        self.stream == Some(true)
    }

    pub fn wants_usage_chunk(&self) -> bool {
        self.stream_options.as_ref().is_some_and(|options| options.include_usage == Some(true))
    }

    pub async fn into_ask(self, mut ignored: Vec<String>, limits: &Limits) -> Result<Ask, ApiError> {
        self.refuse_unsupported()?;
        let mut names = FieldNames::default();
        if self.max_completion_tokens.is_some() {
            names.max_tokens = "max_completion_tokens";
            ignored.extend(self.max_tokens.map(|_| "max_tokens".into()));
        }
        ignored.extend(self.web_search_options.map(|_| "web_search_options".into()));
        let mut reader = Reader::new(names.messages, limits, &mut ignored);
        reader.ignore_unless("service_tier", self.service_tier.as_deref(), &["auto", "default"]);
        messages::read(&mut reader, self.messages).await?;
        let mut prompt = reader.finish()?;
        prompt.sampling = Sampling {
            temperature: self.temperature,
            top_p: self.top_p,
            max_tokens: self.max_completion_tokens.or(self.max_tokens).map(NonZeroU32::get),
            seed: self.seed,
            presence_penalty: self.presence_penalty,
            frequency_penalty: self.frequency_penalty,
        };
        let tools = Tools {
            offers: tools::offers(self.tools, Dialect::Chat)?,
            choice: tools::choice(&self.tool_choice)?,
            parallel: self.parallel_tool_calls != Some(false),
        };
        tools.add_to(&mut prompt, limits).await?;
        let effort = ask::effort(self.reasoning_effort.as_deref(), names.effort)?;
        let schema = self.response_format.unwrap_or_default().into_schema(limits).await?;
        let sequences = self.stop.map(TextOr::into_list).unwrap_or_default();
        let stop = format::stops(sequences, schema.as_ref(), "stop", &mut ignored)?;
        Ok(Ask { model: self.model, effort, prompt, schema, stop, ignored, names, store: self.store == Some(true) })
    }

    fn refuse_unsupported(&self) -> Result<(), ApiError> {
        let obsolete = "it is obsolete; use tools and tool_choice";
        let no_logprobs = "the CLIs report no probabilities; leave it out";
        wire::refuse([
            wire::one_choice(self.n),
            ("logprobs", self.logprobs == Some(true), no_logprobs),
            ("top_logprobs", self.top_logprobs.is_some_and(|count| count > 0), no_logprobs),
            ("modalities", self.modalities.iter().flatten().any(|kind| kind != "text"), "only text is supported"),
            ("audio", wire::given(self.audio.as_deref()), "only text is supported"),
            ("function_call", self.function_call.as_ref().is_some_and(|call| call.get().starts_with('{')), obsolete),
            ("functions", wire::given(self.functions.as_deref()), obsolete),
        ])
    }
}
