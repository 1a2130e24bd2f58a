//! A JSON Schema from a client. No provider is trusted to enforce one, so the gateway checks each answer.

mod adapt;
mod cost;
#[cfg(test)]
mod properties;
mod strict;
mod validator;

use std::sync::Arc;

use capitoline_config::Limits;
use jsonschema::Validator;
use serde_json::Value;

use super::workshop::Workshop;
use crate::error::{ApiError, excerpt};

pub use adapt::Adapted;

/// Saying where an answer fails takes memory for each step, so it is done only up to this many.
const EXPLAINED_STEPS: usize = 10_000;

static VALIDATORS: Workshop = Workshop::new("the schema cannot be checked");

/// Valid, within the size limit, and complete in itself.
#[derive(Debug, Clone)]
pub struct Schema(Arc<(Value, Validator)>);

impl Schema {
    pub async fn new(text: &str, limits: &Limits, param: &str) -> Result<Self, ApiError> {
        Self::described(text, "", limits, param).await
    }

    /// Providers take only the schema, so a description that the client gave beside it goes into its root.
    pub async fn described(text: &str, description: &str, limits: &Limits, param: &str) -> Result<Self, ApiError> {
        let refuse = |problem: String| ApiError::field(param, excerpt(&problem, 300));
        if text.len() + description.len() > limits.schema_bytes {
            return Err(refuse(format!("it is over {} bytes (limits.schema_bytes)", limits.schema_bytes)));
        }
        let (text, description) = (text.to_owned(), description.to_owned());
        VALIDATORS.run(move || Self::compile(&text, &description)).await.map_err(refuse)
    }

    /// Whether JSON fits a schema that was accepted earlier, and of which only the text was kept.
    pub(super) async fn check_once(text: String, json: String) -> Result<(), String> {
        VALIDATORS.run(move || Self::compile(&text, "")?.check(&json).map(drop)).await
    }

    fn compile(text: &str, description: &str) -> Result<Self, String> {
        let schema = serde_json::from_str(text).ok().filter(Value::is_object);
        let mut schema = schema.ok_or("expected a JSON Schema, as an object")?;
        let own = schema["description"].as_str().unwrap_or_default();
        if !description.is_empty() && own != description {
            schema["description"] = format!("{description}\n\n{own}").trim_end().into();
        }
        cost::check_schema(&schema)?;
        let validator = validator::compile(&schema)?;
        Ok(Self(Arc::new((schema, validator))))
    }

    pub fn json(&self) -> &Value {
        &self.0.0
    }

    /// The bare JSON of an answer, or why it does not fit.
    fn check(&self, answer: &str) -> Result<String, String> {
        let json = unfenced(answer);
        let value: Value = serde_json::from_str(json).map_err(|error| format!("it is not JSON ({error})"))?;
        let steps = cost::steps(self.json(), &value, json.len())
            .map_err(|why| format!("the schema cannot be checked: {why}"))?;
        if steps > EXPLAINED_STEPS {
            return self.0.1.is_valid(&value).then(|| json.into()).ok_or("its JSON does not fit the schema".into());
        }
        match self.0.1.validate(&value) {
            Ok(()) => Ok(json.into()),
            Err(error) => {
                let misfit = format!("at '{}', {}", error.instance_path(), error.masked());
                Err(format!("its JSON does not fit the schema: {}", excerpt(&misfit, 300)))
            }
        }
    }
}

/// Models like to put JSON in a Markdown code block.
fn unfenced(text: &str) -> &str {
    let text = text.trim();
    let inner = text.strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    inner.map_or(text, |inner| inner.trim_start_matches("json").trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    pub fn schema(text: &str) -> Result<Schema, String> {
        Schema::compile(text, "")
    }

    #[test]
    fn an_answer_is_bare_valid_json_or_an_error() {
        let schema = schema(r#"{"properties":{"n":{"type":"integer"}},"required":["n"]}"#).unwrap();
        assert_eq!(schema.check("```json\n{\"n\": 1}\n```\n").unwrap(), "{\"n\": 1}");
        assert!(schema.check(r#"{"n":"1"}"#).unwrap_err().contains("/n"));
        assert!(schema.check(r#"Sure: {"n":1}"#).is_err());
    }

    #[test]
    fn a_schema_cannot_reach_outside_itself() {
        for reference in ["https://example.invalid/a.json", "file:///a.json"] {
            assert!(schema(&format!(r#"{{"$ref":"{reference}"}}"#)).is_err());
        }
    }
}
