//! A compatible server's errors. They agree on little beyond the status.

use capitoline_proto::{Failure, QuotaScope};
use serde_json::Value;

/// How OpenAI, Gemini, llama.cpp, vLLM and LiteLLM say that a prompt is too long.
const TOO_LONG: [&str; 5] =
    ["context_length", "context length", "context size", "context window", "maximum number of tokens"];

/// A limit that lasts longer is a spent quota.
const PASSING_S: u32 = 120;

pub fn failure(status: u16, retry_after_s: Option<u32>, body: &[u8]) -> Failure {
    let body: Value = serde_json::from_slice(body).unwrap_or_default();
    // Gemini wraps its error in a list.
    classify(status, retry_after_s, &body.get(0).unwrap_or(&body)["error"])
}

pub(super) fn classify(status: u16, retry_after_s: Option<u32>, error: &Value) -> Failure {
    let all = error.to_string().to_lowercase();
    let resets_at = retry_after_s.map(|wait| capitoline_host::now() + i64::from(wait));
    match status {
        401 => Failure::SignedOut,
        400 if is_about_the_key(error) => Failure::SignedOut,
        404 => Failure::UnknownModel,
        413 => Failure::ContextLength,
        402 => Failure::Quota { scope: QuotaScope::Plan, resets_at },
        429 if all.contains("insufficient_quota") => Failure::Quota { scope: QuotaScope::Plan, resets_at },
        429 if all.contains("perday") => Failure::Quota { scope: QuotaScope::Model, resets_at: None },
        429 if retry_after_s > Some(PASSING_S) => Failure::Quota { scope: QuotaScope::Model, resets_at },
        429 => Failure::Throttled { retry_after_s },
        _ if TOO_LONG.iter().any(|phrase| all.contains(phrase)) => Failure::ContextLength,
        408 | 500.. => Failure::Vendor { retry_after_s },
        400.. => Failure::Rejected(
            error["message"].as_str().or(error.as_str()).map_or(format!("status {status}"), Into::into),
        ),
        _ => Failure::BadOutput(format!("the server redirects (status {status}); correct its base_url")),
    }
}

/// Gemini refuses a key with a 400. Any other 400 may quote the client's words, which must not sign everyone out.
fn is_about_the_key(error: &Value) -> bool {
    let mut reasons = error["details"].as_array().into_iter().flatten().map(|detail| &detail["reason"]);
    reasons.any(|reason| reason == "API_KEY_INVALID")
        || error["message"].as_str().is_some_and(|text| text.starts_with("API key "))
}
