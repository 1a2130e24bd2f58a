//! The form that a request asks its answer to have.

use capitoline_config::Limits;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, value::RawValue};

use crate::{
    ask::{Schema, Stops},
    error::ApiError,
};

/// As Responses and Messages write it. Chat nests all but the type.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "OutputFormat")]
pub struct Format {
    /// `text`, `json_object` or `json_schema`.
    #[serde(rename = "type")]
    pub kind: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Map<String, Value>>")]
    schema: Option<Box<RawValue>>,
    /// The answer is checked whatever this says.
    #[serde(skip_serializing_if = "Option::is_none")]
    strict: Option<bool>,
}

impl Format {
    pub async fn into_schema(self, limits: &Limits, param: &str) -> Result<Option<Schema>, ApiError> {
        self.into_schema_at(limits, &format!("{param}.type"), &format!("{param}.schema")).await
    }

    pub async fn into_schema_at(
        self,
        limits: &Limits,
        kind_param: &str,
        schema_param: &str,
    ) -> Result<Option<Schema>, ApiError> {
        let text = match (self.kind.as_deref(), &self.schema) {
            (None | Some("text"), None) => return Ok(None),
            (Some("json_object"), _) => r#"{"type":"object"}"#,
            (Some("json_schema"), Some(schema)) => schema.get(),
            (Some("json_schema"), None) => return Err(ApiError::field(schema_param, "it is missing")),
            _ => return Err(ApiError::field(kind_param, "expected text, json_object, or json_schema with a schema")),
        };
        Schema::described(text, self.description.as_deref().unwrap_or_default(), limits, schema_param).await.map(Some)
    }

    /// With the fields that OpenAI's clients require of it in a response.
    pub fn completed(self) -> Self {
        let name = self.name.or_else(|| self.schema.as_ref().map(|_| "answer".into()));
        Self { kind: self.kind.or_else(|| Some("text".into())), name, ..self }
    }
}

/// JSON that is cut cannot fit a schema, so beside one the sequences are ignored.
pub fn stops(
    sequences: Vec<String>,
    schema: Option<&Schema>,
    param: &str,
    ignored: &mut Vec<String>,
) -> Result<Stops, ApiError> {
    if schema.is_some() && sequences.iter().any(|sequence| !sequence.is_empty()) {
        ignored.push(param.into());
        return Ok(Stops::default());
    }
    Stops::new(sequences, param)
}
