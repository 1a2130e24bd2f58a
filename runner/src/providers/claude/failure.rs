//! Why a call to Claude Code failed. Its `result` says `success` either way, so the cause is pieced together.

use capitoline_proto::{Failure, Finish, QuotaScope};
use serde_json::Value;

/// The lines that come before a failed `result`.
#[derive(Default)]
pub struct Evidence {
    /// The `assistant` line that carries the error.
    pub error: Value,
    /// The last `rate_limit_info`.
    pub limits: Value,
    /// The vendor had begun to answer.
    pub started: bool,
}

impl Evidence {
    pub fn verdict(&self, result: &Value) -> Result<Finish, Failure> {
        if result["stop_reason"] == "refusal" {
            return Ok(Finish::Refusal);
        }
        if matches!(result["terminal_reason"].as_str(), Some("prompt_too_long" | "blocking_limit")) {
            return Err(Failure::ContextLength);
        }
        let vendors_words = self.error["api_error_params"]["server_message"].as_str();
        let text = vendors_words.or(result["result"].as_str()).unwrap_or_default();
        let (cause, plan_spent) =
            (&self.error["api_error"], Failure::Quota { scope: QuotaScope::Plan, resets_at: None });
        Err(match (self.error["error"].as_str(), result["api_error_status"].as_u64()) {
            // The CLI says so of any 400 that names its key's header, and a 400 may quote the client.
            (Some("authentication_failed"), Some(400)) => Failure::Rejected("the request is not valid".into()),
            (Some("authentication_failed"), _) if cause == "request_forbidden" => Failure::Rejected(text.into()),
            (Some("authentication_failed" | "oauth_org_not_allowed"), _) | (_, Some(401)) => Failure::SignedOut,
            _ if cause == "long_context_credits_required" => {
                Failure::Rejected("the plan needs usage credits for so long a context".into())
            }
            (_, Some(402)) => plan_spent,
            (_, Some(400)) if text.starts_with("You have reached your specified ") => plan_spent,
            (Some("rate_limit"), _) | (_, Some(429)) => self.limit(),
            (Some("model_not_found"), _) | (_, Some(404)) => Failure::UnknownModel,
            (_, Some(413)) => Failure::ContextLength,
            (_, Some(408 | 500..)) => Failure::Vendor { retry_after_s: None },
            (_, Some(400..)) | (Some("invalid_request" | "billing_error"), _) => Failure::Rejected(text.into()),
            _ if self.started => Failure::Cut,
            // This includes a token refresh that waited too long for another process's.
            (Some("server_error"), _) => Failure::Connection,
            _ => Failure::BadOutput("the CLI ended the call with no answer".into()),
        })
    }

    fn limit(&self) -> Failure {
        // The CLI reports any 429 as `rejected`; only a spent quota names its window.
        let window_spent = self.limits["status"] == "rejected" && self.limits["rateLimitType"].is_string();
        if !window_spent && self.error["api_error"] != "usage_limit_reached" {
            return Failure::Throttled { retry_after_s: None };
        }
        // The other windows, such as `seven_day_opus`, each bind one model.
        let plan = matches!(self.limits["rateLimitType"].as_str(), Some("five_hour" | "seven_day"));
        let scope = if plan { QuotaScope::Plan } else { QuotaScope::Model };
        Failure::Quota { scope, resets_at: self.limits["resetsAt"].as_i64() }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn limited(limits: Value) -> Failure {
        let evidence = Evidence { error: json!({ "error": "rate_limit" }), limits, started: false };
        evidence.verdict(&json!({ "api_error_status": 429 })).unwrap_err()
    }

    #[test]
    fn a_429_is_a_spent_quota_only_when_a_window_says_so() {
        let window = |name| json!({ "status": "rejected", "rateLimitType": name, "resetsAt": 7 });
        assert_eq!(limited(window("five_hour")), Failure::Quota { scope: QuotaScope::Plan, resets_at: Some(7) });
        assert_eq!(limited(window("seven_day_opus")), Failure::Quota { scope: QuotaScope::Model, resets_at: Some(7) });
        assert_eq!(limited(json!({ "status": "rejected" })), Failure::Throttled { retry_after_s: None });
    }

    #[test]
    fn only_what_is_about_the_account_stops_other_calls() {
        let capped = "You have reached your specified API usage limits.";
        for (status, error, cause, words, kind) in [
            (400, "authentication_failed", None, None, "rejected"),
            (403, "authentication_failed", Some("request_forbidden"), Some("Forbidden"), "rejected"),
            (403, "authentication_failed", Some("token_revoked"), None, "signed_out"),
            (429, "rate_limit", Some("long_context_credits_required"), None, "rejected"),
            (402, "unknown", None, None, "quota"),
            (400, "unknown", None, Some(capped), "quota"),
            (400, "unknown", None, Some(&format!("tools.0: {capped}")), "rejected"),
        ] {
            let error = json!({ "error": error, "api_error": cause, "api_error_params": { "server_message": words } });
            let evidence = Evidence { error, ..Evidence::default() };
            let failure = evidence.verdict(&json!({ "api_error_status": status })).unwrap_err();
            assert_eq!(<&str>::from(&failure), kind, "{status} {}", evidence.error);
        }
    }

    #[test]
    fn a_held_refresh_lock_is_worth_another_attempt() {
        let evidence = Evidence { error: json!({ "error": "server_error" }), ..Evidence::default() };
        assert_eq!(evidence.verdict(&json!({ "result": "Failed to refresh OAuth token" })), Err(Failure::Connection));
    }
}
