//! Why a turn failed. Codex gives most causes a type; the rest are `other`, and only their message tells them apart.

use capitoline_proto::{Failure, Finish, QuotaScope};
use serde_json::Value;

use super::output;

const VENDOR: Failure = Failure::Vendor { retry_after_s: None };
const THROTTLED: Failure = Failure::Throttled { retry_after_s: None };

/// `limits` are the last that Codex reported.
pub fn verdict(error: &Value, limits: &Value) -> Result<Finish, Failure> {
    let (info, message) = (&error["codexErrorInfo"], error["message"].as_str().unwrap_or_default());
    if let Some((kind, details)) = info.as_object().and_then(|info| info.iter().next()) {
        return Err(by_status(kind, details["httpStatusCode"].as_u64(), message));
    }
    Err(match info.as_str().unwrap_or_default() {
        "unauthorized" => Failure::SignedOut,
        "contextWindowExceeded" => Failure::ContextLength,
        "modelNotFound" => Failure::UnknownModel,
        "rateLimitExceeded" => THROTTLED,
        "serverOverloaded" | "internalServerError" | "flexUnavailable" | "policyCapacityUnavailable" => VENDOR,
        "inferenceHookDenied" => rejected(message),
        "cyberPolicy" | "bioPolicy" | "misalignmentPolicyViolation" => return Ok(Finish::Refusal),
        kind if kind == "usageLimitExceeded" || kind.ends_with("SpendLimitExceeded") => quota(limits),
        _ => return by_message(message),
    })
}

/// A failed `imageGeneration` item gives no reason but a spent allowance.
pub fn of_image(failure: &Value) -> Failure {
    if failure["type"] == "usageLimitExceeded" {
        return Failure::Quota { scope: QuotaScope::Model, resets_at: failure["resetsAt"].as_i64() };
    }
    Failure::BadOutput("the vendor made no image, and Codex does not say why".into())
}

fn quota(limits: &Value) -> Failure {
    let spent = output::windows(limits).into_iter().filter(|window| window.used >= 1.0);
    let scope = if output::binds_the_plan(limits) { QuotaScope::Plan } else { QuotaScope::Model };
    Failure::Quota { scope, resets_at: spent.filter_map(|window| window.resets_at).max() }
}

fn by_status(kind: &str, status: Option<u64>, message: &str) -> Failure {
    match (kind, status) {
        (_, Some(401)) => Failure::SignedOut,
        (_, Some(404)) => Failure::UnknownModel,
        (_, Some(413)) => Failure::ContextLength,
        (_, Some(429)) => THROTTLED,
        (_, Some(408 | 500..)) => VENDOR,
        (_, Some(400..)) => rejected(message),
        ("responseStreamDisconnected", _) => Failure::Cut,
        _ => Failure::Connection,
    }
}

/// What follows the vendor's words is the address of its API.
fn rejected(message: &str) -> Failure {
    Failure::Rejected(message.split(", url: ").next().unwrap_or_default().into())
}

fn by_message(message: &str) -> Result<Finish, Failure> {
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
    let broke_off = message.starts_with("stream disconnected");
    let account_check = says(&["workspace routing discovery"]);
    Err(match message {
        _ if message.ends_with("reason: max_output_tokens") => return Ok(Finish::Length),
        _ if message.ends_with("reason: content_filter") => return Ok(Finish::Refusal),
        // After a 401, Codex tried to refresh at the non-address that it was given.
        "builder error" => Failure::SignedOut,
        // "account changed" is a token that was renewed under the process.
        _ if account_check && says(&["(401)", "account changed"]) => Failure::SignedOut,
        _ if account_check || says(&["error sending request"]) => Failure::Connection,
        _ if broke_off && says(&["stream closed", "idle timeout", "Transport error", "reason: "]) => Failure::Cut,
        _ if broke_off => VENDOR,
        _ if says(&["model is not supported", "model_not_found"]) => Failure::UnknownModel,
        _ if says(&["context_length_exceeded"]) => Failure::ContextLength,
        // Codex's own troubles, which may name a path.
        _ if message.is_empty() || says(&["Fatal error", "os error"]) => Failure::Crashed,
        _ => Failure::Rejected(vendors_words(message)),
    })
}

/// For most 400s, the message is the response's body.
fn vendors_words(message: &str) -> String {
    let body: Value = serde_json::from_str(message).unwrap_or_default();
    body["error"]["message"].as_str().or(body["detail"].as_str()).unwrap_or(message).into()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_quota_lifts_when_the_last_spent_window_does() {
        let spent = |limits| verdict(&json!({ "codexErrorInfo": "usageLimitExceeded" }), &limits).unwrap_err();
        let window = |used, at| json!({ "usedPercent": used, "resetsAt": at });
        let quota = |scope, resets_at| Failure::Quota { scope, resets_at };
        assert_eq!(
            spent(json!({ "primary": window(100, 1), "secondary": window(9, 2) })),
            quota(QuotaScope::Plan, Some(1))
        );
        assert_eq!(
            spent(json!({ "primary": window(100, 1), "secondary": window(100, 2) })),
            quota(QuotaScope::Plan, Some(2))
        );
        assert_eq!(spent(json!({ "limitId": "codex_astra" })), quota(QuotaScope::Model, None));
    }

    #[test]
    fn a_workspaces_denial_is_quoted_without_the_vendors_address() {
        let error = json!({ "codexErrorInfo": "inferenceHookDenied", "message": "Not here, url: https://vendor" });
        assert_eq!(verdict(&error, &Value::Null), Err(Failure::Rejected("Not here".into())));
    }

    #[test]
    fn a_400_is_quoted_without_its_wrapping() {
        let body = json!({ "error": { "code": "invalid_json_schema", "message": "Not strict." } }).to_string();
        assert_eq!(by_message(&body), Err(Failure::Rejected("Not strict.".into())));
    }
}
