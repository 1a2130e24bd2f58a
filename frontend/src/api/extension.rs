//! The `capitoline` field, which every dialect adds to an answer.

use capitoline_proto::Effort;
use schemars::JsonSchema;
use serde::Serialize;

use crate::ask::{Completion, council::Record};

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Extension {
    provider: String,
    /// The level that ran.
    #[schemars(with = "Option<String>")]
    effort: Option<Effort>,
    /// The request's fields that had no effect.
    ignored: Vec<String>,
    /// The id that really answered, where the provider reports one.
    #[serde(skip_serializing_if = "Option::is_none")]
    cli_model_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    council: Option<Box<Record>>,
}

impl Extension {
    pub fn of(completion: &Completion) -> Self {
        Self {
            provider: completion.provider.clone(),
            effort: completion.effort,
            ignored: completion.ignored.clone(),
            cli_model_id: completion.answer.cli_model_id.clone(),
            council: completion.council.clone(),
        }
    }
}
