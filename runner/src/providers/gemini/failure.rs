//! Why a call to Gemini CLI failed. Its error holds either the vendor's own JSON or the CLI's retelling of it.

use capitoline_proto::{Failure, QuotaScope};
use jiff::SignedDuration;
use serde_json::{Value, json};

use crate::providers::api;

/// ACP's code for a missing login.
const AUTH_REQUIRED: i64 = -32_000;

pub fn classify(error: &Value) -> Failure {
    let message = error["message"].as_str().unwrap_or_default();
    let says = |words: &[&str]| words.iter().any(|words| message.contains(words));
    let spent = |scope| Failure::Quota { scope, resets_at: None };
    let of_vendor = |status| api::failure(status, suggested_wait(message), vendors_body(message).as_bytes());
    match error["code"].as_i64().unwrap_or_default() {
        AUTH_REQUIRED => Failure::SignedOut,
        // The vendor's words may quote the key.
        403 if of_vendor(403) == Failure::SignedOut => Failure::SignedOut,
        403 => Failure::Rejected("the key has no permission for this model".into()),
        // A 400 may quote the client, but does not start with the client's words.
        400 | 499 if message.starts_with("Your ") && says(&["spending cap", "spend cap"]) => spent(QuotaScope::Plan),
        // A limit of 0 is a model that the key's tier lacks.
        429 | 499 | 503 if says(&["daily quota", "limit: 0,", "limit: 0\n"]) => spent(QuotaScope::Model),
        // The CLI gives 500 for whatever has lost its status on the way.
        500 if says(&["is not found", "no longer available"]) => Failure::UnknownModel,
        500 if says(&["fetch failed"]) => Failure::Connection,
        500 if message == "terminated" => Failure::Cut,
        499 => Failure::Vendor { retry_after_s: None },
        status @ 400..600 => of_vendor(status as u16),
        _ => Failure::BadOutput("the CLI failed before it had an answer".into()),
    }
}

fn vendors_body(message: &str) -> String {
    if message.starts_with('{') { message.into() } else { json!({ "error": { "message": message } }).to_string() }
}

fn suggested_wait(message: &str) -> Option<u32> {
    let (_, rest) = message.rsplit_once("Suggested retry after ").or(message.rsplit_once("Please retry in "))?;
    let wait: SignedDuration = rest.split_inclusive('s').next()?.parse().ok()?;
    Some(wait.as_secs_f64().ceil() as u32)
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
        assert_eq!(failure(429, "Please retry in 512.3ms."), Failure::Throttled { retry_after_s: Some(1) });
        assert_eq!(failure(429, "Please retry in 1m2.5s."), Failure::Throttled { retry_after_s: Some(63) });
        assert_eq!(failure(429, "Resource exhausted."), Failure::Throttled { retry_after_s: None });
        let spent = |scope| Failure::Quota { scope, resets_at: None };
        assert_eq!(failure(429, "Exceeded, limit: 0, model: m\nPlease retry in 3s."), spent(QuotaScope::Model));
        assert_eq!(failure(503, "Exceeded, limit: 0, model: m"), spent(QuotaScope::Model));
        for code in [400, 429] {
            assert_eq!(failure(code, "Your project has exceeded its monthly spending cap."), spent(QuotaScope::Plan));
        }
        assert!(matches!(failure(400, "Unknown name \"Your spending cap\""), Failure::Rejected(_)));
    }

    #[test]
    fn a_403_signs_out_only_when_it_is_about_the_key() {
        let denied = |error: Value| failure(403, &json!({ "error": error }).to_string());
        assert_eq!(denied(json!({ "details": [{ "reason": "SERVICE_DISABLED" }] })), Failure::SignedOut);
        assert_eq!(denied(json!({ "message": "Your API key was reported as leaked." })), Failure::SignedOut);
        assert!(matches!(denied(json!({ "message": "The caller does not have permission" })), Failure::Rejected(_)));
    }

    #[test]
    fn neither_a_key_nor_a_path_is_quoted() {
        assert!(!format!("{:?}", failure(403, "'api_key:secret' may not.")).contains("secret"));
        assert!(!format!("{:?}", failure(-32_603, "cannot open /a/path")).contains("/a/path"));
    }
}
