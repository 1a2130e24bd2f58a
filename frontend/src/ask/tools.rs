//! A client's tools, in whichever dialect they came. They are the client's to run: a model may only ask for one.

use std::collections::HashSet;

use capitoline_config::Limits;
use capitoline_proto::{Prompt, Tool, ToolChoice, is_plain_name};
use serde_json::value::RawValue;

use super::Schema;
use crate::error::{ApiError, excerpt};

const NO_PARAMETERS: &str = r#"{"type":"object","properties":{}}"#;

/// A function, as the client declared it.
pub struct Offer {
    pub name: String,
    pub description: Option<String>,
    /// A JSON Schema. With none, the function takes no arguments.
    pub parameters: Option<Box<RawValue>>,
    /// The arguments must fit the schema.
    pub strict: bool,
}

#[derive(Debug, Default, PartialEq)]
pub enum Choice {
    #[default]
    Auto,
    None,
    Required,
    Named(String),
}

/// What a request says about tools. Every dialect calls the fields `tools` and `tool_choice`.
pub struct Tools {
    pub offers: Vec<Offer>,
    pub choice: Choice,
    /// An answer may hold several calls.
    pub parallel: bool,
}

impl Tools {
    pub async fn add_to(self, prompt: &mut Prompt, limits: &Limits) -> Result<(), ApiError> {
        let offered = |name: &String| self.offers.iter().any(|offer| offer.name == *name);
        prompt.tool_choice = match self.choice {
            Choice::None => return Ok(()),
            Choice::Auto => ToolChoice::Auto,
            Choice::Required if !self.offers.is_empty() => ToolChoice::Required,
            Choice::Named(name) if offered(&name) => ToolChoice::Named(name),
            Choice::Required => return Err(ApiError::field("tool_choice", "it requires a call, but tools is empty")),
            Choice::Named(name) => {
                return Err(ApiError::field("tool_choice", format!("{} is not in tools", excerpt(&name, 80))));
            }
        };
        if self.offers.len() > limits.tools {
            return Err(ApiError::field("tools", format!("there are over {} (limits.tools)", limits.tools)));
        }
        let mut names = HashSet::new();
        if let Some(again) = self.offers.iter().find(|offer| !names.insert(&offer.name)) {
            return Err(ApiError::field("tools", format!("two are named {}", excerpt(&again.name, 80))));
        }
        for (at, offer) in self.offers.into_iter().enumerate() {
            prompt.tools.push(offer.check(limits, at).await?);
        }
        prompt.one_call = !self.parallel && !prompt.tools.is_empty();
        Ok(())
    }
}

impl Offer {
    async fn check(self, limits: &Limits, at: usize) -> Result<Tool, ApiError> {
        let Self { name, description, parameters, strict } = self;
        let param = format!("tools[{at}]");
        if !is_plain_name(&name, "_-") {
            let problem = format!("the name '{}' must be 1 to 64 letters, digits, _ or -", excerpt(&name, 80));
            return Err(ApiError::field(param, problem));
        }
        let parameters: String = parameters.map_or_else(|| NO_PARAMETERS.into(), |json| Box::<str>::from(json).into());
        if !parameters.starts_with('{') {
            return Err(ApiError::field(
                param,
                format!("the parameters of {name} must be a JSON Schema, as an object"),
            ));
        }
        if parameters.len() > limits.schema_bytes {
            let problem = format!("the schema of {name} is over {} bytes (limits.schema_bytes)", limits.schema_bytes);
            return Err(ApiError::field(param, problem));
        }
        // Other schemas only guide the model, and many in use are not quite valid.
        if strict {
            Schema::new(&parameters, limits, &param).await?;
        }
        Ok(Tool { name, description: description.unwrap_or_default(), parameters, strict })
    }
}

/// For `who`, which calls no tools. Chat UIs offer theirs with every message, so only a forced call is refused.
pub fn withhold(prompt: &mut Prompt, ignored: &mut Vec<String>, who: &str) -> Result<(), ApiError> {
    if prompt.tool_choice != ToolChoice::Auto {
        let problem = format!("{who} calls no tools; GET /v1/models shows which models do");
        return Err(ApiError::field("tool_choice", problem));
    }
    if !std::mem::take(&mut prompt.tools).is_empty() {
        ignored.push("tools".into());
    }
    Ok(())
}
