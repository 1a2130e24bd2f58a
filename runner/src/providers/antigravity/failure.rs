//! Why a call to agy failed. It says so only in prose.

use capitoline_proto::{Failure, QuotaScope};
use jiff::SignedDuration;

const SIGNED_OUT: &[&str] = &[
    "authentication required",
    "authentication failed",
    "authentication expired",
    "verify your account",
    "(code 401)",
];
const QUOTA: &[&str] = &["quota reached", "exhausted your capacity", "quota_exhausted", "credits balance is too low"];
const TOO_LONG: &[&str] = &["exceeds the maximum number of tokens", "prompt is too long"];
const OVERLOAD: &[&str] = &["(code 503)", "no capacity available", "high traffic"];
const REJECTED: &str = "INVALID_ARGUMENT (code 400)";

fn says(text: &str, phrases: &[&str]) -> bool {
    let text = text.to_ascii_lowercase();
    phrases.iter().any(|phrase| text.contains(phrase))
}

pub fn is_signed_out(text: &str) -> bool {
    says(text, SIGNED_OUT)
}

pub fn is_overload(text: &str) -> bool {
    says(text, OVERLOAD)
}

pub fn is_refusal(text: &str) -> bool {
    says(text, &["content safety filter"])
}

/// The vendor's reason for declining a request, if that is what `error` holds.
pub fn rejection(error: &str) -> Option<&str> {
    let reason = error.split_once(REJECTED)?.1.trim_start_matches([':', ' ']);
    (!reason.is_empty()).then_some(reason)
}

/// The failure quotes nothing of `text`, which may be stderr. `now` is in Unix seconds.
pub fn classify(text: &str, now: i64) -> Option<Failure> {
    let any = |phrases| says(text, phrases);
    Some(match () {
        () if any(TOO_LONG) => Failure::ContextLength,
        // Before the rest, since the vendor's reason may quote the request.
        () if text.contains(REJECTED) => Failure::Rejected("the request is not valid".into()),
        () if any(SIGNED_OUT) => Failure::SignedOut,
        // Even the plan's quota binds only one group of models.
        () if any(QUOTA) => Failure::Quota { scope: QuotaScope::Model, resets_at: wait(text).map(|wait| now + wait) },
        () if any(&["resource_exhausted", "(code 429)"]) => Failure::Throttled { retry_after_s: None },
        () if any(OVERLOAD) || any(&["(code 5", "(code 408)"]) => Failure::Vendor { retry_after_s: None },
        () if any(&["eligibility check failed", "network issue"]) => Failure::Connection,
        () if any(&["stream was interrupted", "stream idle timeout"]) => Failure::Cut,
        () if any(&["invalid model selection", "(code 404)"]) => Failure::UnknownModel,
        () if any(&["print timeout"]) => Failure::Timeout,
        () if any(&["malformed function call"]) => Failure::BadOutput("the model's output was malformed".into()),
        () if any(&["stream input message"]) => Failure::BadOutput("the CLI did not accept the prompt".into()),
        () => return None,
    })
}

/// The seconds until a quota resets, from a duration such as `2h26m13s`.
fn wait(text: &str) -> Option<i64> {
    let (_, rest) = ["Resets in ", "reset after "].iter().find_map(|lead| text.split_once(lead))?;
    let word = rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '.').next()?.trim_end_matches('.');
    Some(i64::from(u32::try_from(word.parse::<SignedDuration>().ok()?.as_secs()).ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spent_quota_pauses_one_model_until_its_reset() {
        for (text, resets_at) in [
            ("Individual quota reached. Resets in 2h26m13s.", Some(8873)),
            (r#""You have exhausted your capacity on this model. Your quota will reset after 1m8.5s.","#, Some(168)),
            ("Your AI credits balance is too low to continue.", None),
        ] {
            assert_eq!(classify(text, 100), Some(Failure::Quota { scope: QuotaScope::Model, resets_at }), "{text}");
        }
    }

    #[test]
    fn lookalikes_are_told_apart() {
        for (text, kind) in [
            ("UNKNOWN (code 500): Authentication backend unknown error.", "vendor"),
            ("UNAVAILABLE (code 503): No capacity available for model x", "vendor"),
            ("RESOURCE_EXHAUSTED (code 429): Resource has been exhausted", "throttled"),
            ("INVALID_ARGUMENT (code 400): unknown field \"quota reached\"", "rejected"),
            ("authentication failed or timed out", "signed_out"),
            ("Verify your account to continue.", "signed_out"),
            ("Eligibility check failed: EOF", "connection"),
            ("stream idle timeout (5m0s)", "cut"),
            ("[agy] print timeout after 10m", "timeout"),
            ("Malformed function call", "bad_output"),
        ] {
            assert_eq!(classify(text, 0).as_ref().map(<&str>::from), Some(kind), "{text}");
        }
        assert_eq!(classify("Fetching available models", 0), None);
    }
}
