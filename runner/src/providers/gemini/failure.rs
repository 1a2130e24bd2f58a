//! Why a call to Gemini CLI failed. Its error holds either the vendor's own JSON or the CLI's retelling of it.

use capitoline_proto::{Failure, QuotaScope};
use serde_json::{Value, json};

use crate::providers::api;

/// ACP's code for a missing login.
const AUTH_REQUIRED: i64 = -32_000;

pub fn classify(error: &Value) -> Failure {
    let message = error["message"].as_str().unwrap_or_default();
    let says = |words: &[&str]| words.iter().any(|words| message.contains(words));
    let spent = |scope| Failure::Quota { scope, resets_at: None };
    match error["code"].as_i64().unwrap_or_default() {
        // A 403 is about the key, and may quote it.
        AUTH_REQUIRED | 403 => Failure::SignedOut,
        429 if says(&["spending cap", "spend cap"]) => spent(QuotaScope::Plan),
        // A limit of 0 is a model that the key's tier lacks.
        429 if says(&["daily quota", "limit: 0,", "limit: 0\n"]) => spent(QuotaScope::Model),
        // The CLI gives 500 for whatever has lost its status on the way.
        500 if says(&["is not found", "no longer available"]) => Failure::UnknownModel,
        500 if says(&["fetch failed"]) => Failure::Connection,
        500 if message == "terminated" => Failure::Cut,
        499 => Failure::Vendor { retry_after_s: None },
        status @ 400..600 => api::failure(status as u16, suggested_wait(message), vendors_body(message).as_bytes()),
        _ => Failure::BadOutput("the CLI failed before it had an answer".into()),
    }
}

fn vendors_body(message: &str) -> String {
    if message.starts_with('{') { message.into() } else { json!({ "error": { "message": message } }).to_string() }
}

fn suggested_wait(message: &str) -> Option<u32> {
    let (_, rest) = message.rsplit_once("Suggested retry after ").or(message.rsplit_once("Please retry in "))?;
    let seconds: f64 = rest.split_once('s')?.0.parse().ok()?;
    Some(seconds.ceil() as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failure(code: i64, message: &str) -> Failure {
        classify(&json!({ "code": code, "message": message }))
    }

    #[test]
    fn a_429_passes_unless_it_names_a_lasting_limit() {
        assert_eq!(failure(429, "Slow.\nSuggested retry after 2.5s."), Failure::Throttled { retry_after_s: Some(3) });
        assert_eq!(failure(429, "Resource exhausted."), Failure::Throttled { retry_after_s: None });
        let spent = |scope| Failure::Quota { scope, resets_at: None };
        assert_eq!(failure(429, "Exceeded, limit: 0, model: m\nPlease retry in 3s."), spent(QuotaScope::Model));
        assert_eq!(failure(429, "Your project has exceeded its monthly spending cap."), spent(QuotaScope::Plan));
    }

    #[test]
    fn neither_a_key_nor_a_path_is_quoted() {
        assert_eq!(failure(403, "Consumer 'api_key:secret' has been suspended."), Failure::SignedOut);
        assert!(!format!("{:?}", failure(-32_603, "cannot open /a/path")).contains("/a/path"));
    }
}
