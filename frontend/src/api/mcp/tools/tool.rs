//! What each tool must say of itself, and the shapes that all their listings and results share.

use capitoline_config::Config;
use rmcp::{
    handler::server::common::schema_for_input,
    model::{self, CallToolResult, ContentBlock, ToolAnnotations},
};
use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::json;

use crate::{api::mcp::call::Call, error::ApiError};

pub type Outcome = Result<CallToolResult, ApiError>;

pub trait Tool: DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &'static str;

    /// Starts from [`listing`]. The description says what a call costs.
    fn describe(config: &Config) -> model::Tool;

    fn run(self, call: &Call) -> impl Future<Output = Outcome> + Send;
}

/// A tool that destroys nothing. It is not marked read-only, since clients run such tools unasked and this spends quota.
pub fn listing<T: Tool>(title: &str, description: impl Into<String>) -> model::Tool {
    let arguments = schema_for_input::<T>().expect("a tool's arguments are a struct");
    model::Tool::new(T::NAME, description.into(), arguments)
        .with_title(title)
        .with_annotations(ToolAnnotations::new().destructive(false))
}

/// Some clients show their model only the texts, and some only the structure, so each must stand alone.
pub fn structured(answer: &str, warnings: &[String], structure: &impl Serialize) -> CallToolResult {
    let texts = [answer].into_iter().chain(warnings.iter().map(String::as_str));
    let mut result = CallToolResult::success(texts.map(ContentBlock::text).collect());
    result.structured_content = Some(json!(structure));
    result
}
