//! The tools of a Responses request. A response repeats them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{
    api::reader::{self, required},
    ask::tools::{Choice, Offer},
    error::ApiError,
};

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct FunctionTool {
    #[serde(rename = "type")]
    kind: String,
    name: Option<String>,
    description: Option<String>,
    #[schemars(with = "Option<serde_json::Value>")]
    parameters: Option<Box<RawValue>>,
    strict: Option<bool>,
}

impl FunctionTool {
    pub fn into_offer(self, param: &str) -> Result<Offer, ApiError> {
        if self.kind != "function" {
            return Err(reader::not_a_function(&self.kind, param));
        }
        let (name, strict) = (required(self.name, param, "name")?, self.strict == Some(true));
        Ok(Offer { name, description: self.description, parameters: self.parameters, strict })
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected auto, none, required, or an object with a type")]
pub enum FunctionChoice {
    Mode(String),
    One {
        #[serde(rename = "type")]
        kind: String,
        name: Option<String>,
    },
}

impl FunctionChoice {
    pub fn into_choice(self) -> Result<Choice, ApiError> {
        match self {
            Self::Mode(mode) => match mode.as_str() {
                "auto" => Ok(Choice::Auto),
                "none" => Ok(Choice::None),
                "required" => Ok(Choice::Required),
                _ => Err(ApiError::field("tool_choice", "expected auto, none, required, or a function")),
            },
            Self::One { kind, name } if kind == "function" => required(name, "tool_choice", "name").map(Choice::Named),
            Self::One { kind, .. } => Err(reader::not_a_function(&kind, "tool_choice")),
        }
    }
}
