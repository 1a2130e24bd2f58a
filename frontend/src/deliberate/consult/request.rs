//! A consultation as a client writes it. An MCP client's model reads the comments on its fields.

use std::{collections::BTreeMap, num::NonZeroU32};

use capitoline_proto::is_plain_name;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::{Map, Value};

use crate::error::{ApiError, excerpt};

pub const MOST_TAGS: usize = 32;
const LONGEST_LABEL: usize = 200;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Request {
    /// The question, with all the context that it needs. In `verify`, optional context for all the claims.
    pub prompt: Option<String>,
    /// Instructions on how to answer.
    pub system: Option<String>,
    /// fanout (the default), synthesis, debate, verify or council.
    pub mode: Option<Mode>,
    /// Whom to ask, such as openai, gemini and anthropic. By default, the first two that are available.
    pub vendors: Option<Vec<String>>,
    /// A vendor's model, by the gateway's name for it or the vendor's own id.
    pub models: Option<BTreeMap<String, String>>,
    /// How hard to think: low, medium, high, xhigh, max or ultra.
    pub effort: Option<String>,
    pub temperature: Option<f64>,
    /// The most output of each call, reasoning included.
    #[serde(rename = "maxTokens")]
    pub max_tokens: Option<NonZeroU32>,
    /// In `synthesis`: the vendor that merges the answers. By default, the first.
    pub synthesizer: Option<String>,
    /// In `council`: which council.
    pub council: Option<String>,
    /// In `debate`: hide who wrote which answer.
    pub blind: Option<bool>,
    /// In `verify`: the statements to check.
    pub claims: Option<Vec<WrittenClaim>>,
    /// A JSON Schema that each answer to the prompt must fit.
    pub schema: Option<Map<String, Value>>,
    /// A label for the schema.
    pub schema_name: Option<String>,
    /// A title for the job.
    pub name: Option<String>,
    /// Labels to find the job by.
    pub tags: Option<Vec<String>>,
    /// False keeps the prompt and the system prompt off the disk.
    pub store_prompt: Option<bool>,
    /// Whether to answer only when the job has finished.
    pub wait: Option<bool>,
    /// Asked in place of any vendor. Only the console sets it.
    #[serde(skip)]
    pub sole_model: Option<String>,
}

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[schemars(inline)]
pub enum Mode {
    #[default]
    Fanout,
    Synthesis,
    Debate,
    Verify,
    Council,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
pub enum WrittenClaim {
    Text(String),
    Full(FullClaim),
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub struct FullClaim {
    #[schemars(with = "Option<String>")]
    id: Option<Value>,
    claim: String,
    evidence: Option<String>,
}

// By hand, because an untagged enum does not say which field is wrong.
impl<'de> Deserialize<'de> for WrittenClaim {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::String(claim) => Ok(Self::Text(claim)),
            fields @ Value::Object(_) => FullClaim::deserialize(fields).map(Self::Full).map_err(de::Error::custom),
            _ => Err(de::Error::custom("expected a string, or {id, claim, evidence}")),
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Claim {
    pub id: String,
    pub claim: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<String>,
}

/// An id may be written as a number.
pub(super) fn claim_id(written: &Value) -> Option<String> {
    written.as_str().map(|id| id.trim().to_owned()).or_else(|| written.as_number().map(ToString::to_string))
}

/// A claim with no id gets `c1`, `c2` and so on, by its place.
pub(super) fn claims(written: Vec<WrittenClaim>, most: usize) -> Result<Vec<Claim>, ApiError> {
    if !(1..=most).contains(&written.len()) {
        return Err(ApiError::field("claims", format!("verify takes from 1 to {most} claims (limits.claims)")));
    }
    let mut claims = Vec::<Claim>::new();
    for (at, written) in written.into_iter().enumerate() {
        let (id, claim, evidence) = match written {
            WrittenClaim::Text(claim) => (None, claim, None),
            WrittenClaim::Full(FullClaim { id, claim, evidence }) => (id, claim, evidence),
        };
        let (id, param) =
            (id.map_or_else(|| Some(format!("c{}", at + 1)), |id| claim_id(&id)), format!("claims[{at}]"));
        let id = id.unwrap_or_default();
        check_label(&id, &format!("{param}.id"))?;
        if claims.iter().any(|other| other.id == id) {
            return Err(ApiError::field(param + ".id", format!("two claims have the id {}", excerpt(&id, 64))));
        }
        if claim.trim().is_empty() {
            return Err(ApiError::field(param, "it is blank"));
        }
        claims.push(Claim { id, claim, evidence: evidence.filter(|text| !text.trim().is_empty()) });
    }
    Ok(claims)
}

fn check_label(label: &str, param: &str) -> Result<(), ApiError> {
    let fits = (1..=LONGEST_LABEL).contains(&label.chars().count()) && !label.contains(char::is_control);
    let expected = || ApiError::field(param, format!("expected one line of 1 to {LONGEST_LABEL} characters"));
    fits.then_some(()).ok_or_else(expected)
}

impl Request {
    /// The rules that hold whatever the mode, and whoever is available.
    pub(super) fn check(&self) -> Result<(), ApiError> {
        self.name.iter().filter(|name| !name.is_empty()).try_for_each(|name| check_label(name, "name"))?;
        let tags = self.tags.as_deref().unwrap_or_default();
        if tags.len() > MOST_TAGS {
            return Err(ApiError::field("tags", format!("the most is {MOST_TAGS}")));
        }
        tags.iter().try_for_each(|tag| check_label(tag, "tags"))?;
        if self.temperature.is_some_and(|temperature| !(0.0..=2.0).contains(&temperature)) {
            return Err(ApiError::field("temperature", "expected a number from 0 to 2"));
        }
        if self.schema_name.as_deref().is_some_and(|name| !is_plain_name(name, "_-")) {
            return Err(ApiError::field("schema_name", "expected 1 to 64 letters, digits, dashes and underscores"));
        }
        Ok(())
    }

    /// The fields that are set and mean nothing in `mode`.
    pub(super) fn foreign_fields(&self, mode: Mode) -> Vec<String> {
        let fields = [
            ("vendors", self.vendors.as_ref().is_some_and(|it| !it.is_empty()) && mode == Mode::Council),
            ("models", self.models.as_ref().is_some_and(|it| !it.is_empty()) && mode == Mode::Council),
            ("synthesizer", self.synthesizer.is_some() && mode != Mode::Synthesis),
            ("council", self.council.is_some() && mode != Mode::Council),
            ("blind", self.blind == Some(true) && mode != Mode::Debate),
            ("claims", self.claims.as_ref().is_some_and(|it| !it.is_empty()) && mode != Mode::Verify),
            ("schema_name", self.schema_name.is_some() && self.schema.is_none()),
        ];
        fields.into_iter().filter(|(_, foreign)| *foreign).map(|(name, _)| name.into()).collect()
    }
}
