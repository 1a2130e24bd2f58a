//! A chat request's tools and tool choice.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, value::RawValue};

use crate::{
    ask::tools::{Choice, Offer},
    error::{ApiError, excerpt},
};

/// OpenAI nests a function's fields under `function`. Some clients send them bare, as the other dialects do.
#[derive(Deserialize, JsonSchema)]
pub struct Tool {
    #[serde(rename = "type")]
    kind: Option<String>,
    function: Option<Box<Self>>,
    name: Option<String>,
    description: Option<String>,
    #[serde(alias = "input_schema")]
    #[schemars(with = "Option<Value>")]
    parameters: Option<Box<RawValue>>,
    strict: Option<bool>,
}

pub fn offers(tools: Vec<Tool>) -> Result<Vec<Offer>, ApiError> {
    tools.into_iter().enumerate().map(|(at, tool)| offer(tool, at)).collect()
}

fn offer(mut tool: Tool, at: usize) -> Result<Offer, ApiError> {
    if let Some(kind) = tool.kind.as_deref().filter(|kind| *kind != "function") {
        let problem = format!("{} is not supported; only functions are", excerpt(kind, 40));
        return Err(ApiError::field(format!("tools[{at}].type"), problem));
    }
    let Tool { name, description, parameters, strict, .. } = tool.function.take().map_or(tool, |function| *function);
    let name = name.ok_or_else(|| ApiError::field(format!("tools[{at}].function.name"), "it is missing"))?;
    Ok(Offer { name, description, parameters, strict: strict == Some(true) })
}

/// Like a tool, a choice may come in another dialect's form.
pub fn choice(choice: &Value) -> Result<Choice, ApiError> {
    let name = choice["function"]["name"].as_str().or(choice["name"].as_str());
    match (choice.as_str().or(choice["type"].as_str()), name) {
        (None | Some("function" | "tool"), Some(name)) => Ok(Choice::Named(name.into())),
        (None, _) if choice.is_null() || choice.as_object().is_some_and(|fields| fields.is_empty()) => Ok(Choice::Auto),
        (Some("" | "auto"), _) => Ok(Choice::Auto),
        (Some("none"), _) => Ok(Choice::None),
        (Some("required" | "any"), _) => Ok(Choice::Required),
        _ => Err(ApiError::field("tool_choice", "expected auto, none, required, or a function by name")),
    }
}
