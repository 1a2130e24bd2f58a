//! A key's limits, as an admin writes them.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{error::ApiError, store::keys::KeyLimits, time};

/// One that is left out does not apply.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewLimits {
    /// A date or an instant.
    pub expires_at: Option<String>,
    pub models: Option<Vec<String>>,
    pub daily_limit: Option<u32>,
}

impl NewLimits {
    pub(super) fn check(self) -> Result<KeyLimits, ApiError> {
        let Self { expires_at, models, daily_limit } = self;
        let expires_at =
            expires_at.as_deref().map(time::parse).transpose().map_err(|why| ApiError::field("expires_at", why))?;
        if expires_at.is_some_and(|at| at.as_millisecond() <= capitoline_host::now_ms()) {
            return Err(ApiError::field("expires_at", "it is in the past"));
        }
        let models = models.map(|models| models.iter().map(|pattern| pattern.trim().to_owned()).collect::<Vec<_>>());
        if models.as_ref().is_some_and(|models| models.is_empty() || models.iter().any(String::is_empty)) {
            return Err(ApiError::field(
                "models",
                "expected one or more names or patterns, such as claude-*; null allows all",
            ));
        }
        Ok(KeyLimits { expires_at, models, daily_limit })
    }
}
