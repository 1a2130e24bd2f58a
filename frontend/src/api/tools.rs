//! A request's tools and tool choice. Clients mix the dialects' forms, so every dialect takes them all.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, value::RawValue};

use crate::{
    ask::tools::{Choice, Offer},
    error::{ApiError, excerpt},
};

/// Messages keeps this setting in its tool choice.
pub const ONE_CALL: &str = "disable_parallel_tool_use";

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Chat,
    Responses,
    Messages,
}

/// A function. Its fields are bare, or nested under `function`.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Tool {
    #[serde(rename = "type")]
    kind: Option<String>,
    #[serde(skip_serializing)]
    function: Option<Box<Self>>,
    name: Option<String>,
    description: Option<String>,
    #[serde(alias = "input_schema")]
    #[schemars(with = "Option<Map<String, Value>>")]
    parameters: Option<Box<RawValue>>,
    strict: Option<bool>,
    #[serde(skip_serializing)]
    #[schemars(with = "Option<Value>")]
    pub cache_control: Option<Box<RawValue>>,
}

impl Tool {
    /// In the form that Responses has.
    pub fn bare(mut self) -> Self {
        Self { kind: Some("function".into()), ..self.function.take().map_or(self, |function| *function) }
    }

    fn into_offer(self, at: usize, dialect: Dialect) -> Result<Offer, ApiError> {
        match self.kind.as_deref() {
            None | Some("function") => {}
            // To OpenAI, a custom tool is one that takes free text.
            Some("custom") if dialect == Dialect::Messages => {}
            Some(kind) => return Err(not_a_function(kind, at)),
        }
        let Self { name, description, parameters, strict, .. } = self.bare();
        let field = if dialect == Dialect::Chat { "function.name" } else { "name" };
        let name = name.ok_or_else(|| ApiError::field(format!("tools[{at}].{field}"), "it is missing"))?;
        Ok(Offer { name, description, parameters, strict: strict == Some(true) })
    }
}

/// For a tool that a vendor hosts or defines, such as a web search or a shell.
fn not_a_function(kind: &str, at: usize) -> ApiError {
    let problem =
        format!("{} is not supported: only functions that the client describes and runs are", excerpt(kind, 60));
    ApiError::field(format!("tools[{at}].type"), problem)
}

pub fn offers(tools: Option<Vec<Tool>>, dialect: Dialect) -> Result<Vec<Offer>, ApiError> {
    tools.into_iter().flatten().enumerate().map(|(at, tool)| tool.into_offer(at, dialect)).collect()
}

pub fn choice(choice: &Value) -> Result<Choice, ApiError> {
    const EXPECTED: &str = "expected auto, none, required, or a function by name";
    let name = choice["function"]["name"].as_str().or(choice["name"].as_str());
    let unset = choice.is_null() || choice.as_object().is_some_and(|fields| fields.keys().all(|key| key == ONE_CALL));
    match (choice.as_str().or(choice["type"].as_str()), name) {
        (None | Some("function" | "tool"), Some(name)) => Ok(Choice::Named(name.into())),
        (None, _) if unset => Ok(Choice::Auto),
        (Some("" | "auto"), _) => Ok(Choice::Auto),
        (Some("none"), _) => Ok(Choice::None),
        (Some("required" | "any"), _) => Ok(Choice::Required),
        (None | Some("function" | "tool"), None) => Err(ApiError::field("tool_choice", EXPECTED)),
        (Some(kind), _) => {
            let param = if choice.is_object() { "tool_choice.type" } else { "tool_choice" };
            Err(ApiError::field(param, format!("{} is not supported; {EXPECTED}", excerpt(kind, 40))))
        }
    }
}
