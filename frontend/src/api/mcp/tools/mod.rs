//! The tools. Each is a type for its arguments, whose comments the calling model reads, and a line in [`ALL`].

mod ask_council;
mod ask_model;
mod asking;
mod consult;
mod generate_image;
mod list_models;

use capitoline_config::Config;
use futures_util::future::BoxFuture;
use rmcp::{
    handler::server::common::schema_for_input,
    model::{self, CallToolResult, ContentBlock, JsonObject, ToolAnnotations},
};
use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::call::Call;
use crate::{api::wire, deliberate::consult::Request, error::ApiError};

pub const ALL: [Entry; 6] = [
    entry::<list_models::ListModels>(),
    entry::<ask_model::AskModel>(),
    entry::<ask_council::AskCouncil>(),
    entry::<generate_image::GenerateImage>(),
    entry::<Request>(),
    entry::<consult::GetConsultation>(),
];

type Outcome = Result<CallToolResult, ApiError>;

trait Tool: DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &'static str;

    /// Starts from [`listing`]. The description says what a call costs.
    fn describe(config: &Config) -> model::Tool;

    fn run(self, call: &Call) -> impl Future<Output = Outcome> + Send;
}

pub struct Entry {
    pub name: &'static str,
    pub describe: fn(&Config) -> model::Tool,
    pub run: fn(&Call, JsonObject) -> BoxFuture<'_, Outcome>,
}

const fn entry<T: Tool>() -> Entry {
    Entry {
        name: T::NAME,
        describe: T::describe,
        run: |call, arguments| Box::pin(async move { parse::<T>(arguments)?.run(call).await }),
    }
}

/// By way of text, so that a bad argument is named as a bad field is on every other route.
fn parse<T: Tool>(arguments: JsonObject) -> Result<T, ApiError> {
    wire::parse(Value::Object(arguments).to_string().as_bytes())
}

/// A tool that destroys nothing. It is not marked read-only, since clients run such tools unasked and this spends quota.
fn listing<T: Tool>(title: &str, description: impl Into<String>) -> model::Tool {
    let arguments = schema_for_input::<T>().expect("a tool's arguments are a struct");
    model::Tool::new(T::NAME, description.into(), arguments)
        .with_title(title)
        .with_annotations(ToolAnnotations::new().destructive(false))
}

/// Some clients show their model only the texts, and some only the structure, so each must stand alone.
fn structured(answer: &str, warnings: &[String], structure: &impl Serialize) -> CallToolResult {
    let texts = [answer].into_iter().chain(warnings.iter().map(String::as_str));
    let mut result = CallToolResult::success(texts.map(ContentBlock::text).collect());
    result.structured_content = Some(json!(structure));
    result
}
