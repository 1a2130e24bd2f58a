//! A compatible server's errors. They agree on little beyond the status.

use capitoline_proto::{Failure, QuotaScope};
use jiff::fmt::rfc2822::DateTimeParser;
use serde_json::Value;

/// How OpenAI, Anthropic, Gemini, llama.cpp, vLLM and LiteLLM say that a prompt is too long.
const TOO_LONG: &[&str] = &[
    "context_length",
    "context length",
    "context size",
    "context window",
    "maximum number of tokens",
    "maximum model length",
    "prompt is too long",
];

/// How Google refuses a key or its project: by a reason, or else by the start of its message.
const KEY_REASONS: &[&str] = &["API_KEY_", "CONSUMER_", "SERVICE_DISABLED", "BILLING_DISABLED"];
const KEY_MESSAGES: &[&str] =
    &["API key ", "Your API key was ", "Your project has been denied ", "Permission denied: Consumer "];

/// A limit that lasts longer is a spent quota.
const PASSING_S: u32 = 120;

/// A `Retry-After` header, which holds seconds or a date.
pub fn wait_s(header: &str, now: i64) -> Option<u32> {
    let until = || DateTimeParser::new().parse_timestamp(header).ok();
    header.parse().ok().or_else(|| (until()?.as_second() - now).try_into().ok())
}

pub fn failure(status: u16, retry_after_s: Option<u32>, body: &[u8]) -> Failure {
    let body: Value = serde_json::from_slice(body).unwrap_or_default();
    // Gemini wraps its error in a list, and older releases of vLLM do not wrap it at all.
    let body = body.get(0).unwrap_or(&body);
    classify(status, retry_after_s, body.get("error").filter(|error| error.is_object()).unwrap_or(body))
}

pub(super) fn classify(status: u16, retry_after_s: Option<u32>, error: &Value) -> Failure {
    // FastAPI's list of faults quotes the request, whose words are not the server's.
    let all = if error["detail"].is_array() { String::new() } else { error.to_string().to_lowercase() };
    let resets_at = retry_after_s.map(|wait| capitoline_host::now() + i64::from(wait));
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| all.contains(phrase));
    let rejected = || Failure::Rejected(reason(error).map_or(format!("status {status}"), Into::into));
    match status {
        401 => Failure::SignedOut,
        400 | 403 if is_about_the_key(error) => Failure::SignedOut,
        // OpenRouter has the model, but no host for it that takes this request.
        404 if says(&["no endpoints found that", "no endpoints found matching"]) => rejected(),
        404 => Failure::UnknownModel,
        413 => Failure::ContextLength,
        // OpenRouter prices a request beforehand. One that is too dear must not pause everyone's.
        402 if says(&["fewer max_tokens", "prompt tokens limit"]) => {
            Failure::Rejected("the credit left does not cover it; lower max_tokens or shorten the prompt".into())
        }
        402 => Failure::Quota { scope: QuotaScope::Plan, resets_at },
        429 if says(&["insufficient_quota", "spending cap", "spend cap", "credits are depleted"]) => {
            Failure::Quota { scope: QuotaScope::Plan, resets_at }
        }
        429 if says(&["perday", "per-day"]) => Failure::Quota { scope: QuotaScope::Model, resets_at: None },
        429 if retry_after_s > Some(PASSING_S) => Failure::Quota { scope: QuotaScope::Model, resets_at },
        429 => Failure::Throttled { retry_after_s },
        _ if says(TOO_LONG) => Failure::ContextLength,
        // llama.cpp gives 500 for what its model or its flags cannot do.
        500 if says(&["input is not supported", "requires --jinja"]) => rejected(),
        408 | 500.. => Failure::Vendor { retry_after_s },
        400.. => rejected(),
        _ => Failure::BadOutput(format!("the server redirects (status {status}); correct its base_url")),
    }
}

/// OpenRouter's own message says only that its host refused.
fn reason(error: &Value) -> Option<&str> {
    ["/metadata/raw", "/message", "/detail", "/detail/0/msg", "/error", ""]
        .iter()
        .find_map(|place| error.pointer(place)?.as_str())
}

/// Any other 400 or 403 is about one request or one model, and may quote the client's words. It must not sign everyone
/// out.
fn is_about_the_key(error: &Value) -> bool {
    let starts = |text: &Value, leads: &[&str]| {
        text.as_str().is_some_and(|text| leads.iter().any(|lead| text.starts_with(lead)))
    };
    let mut details = error["details"].as_array().into_iter().flatten();
    details.any(|detail| starts(&detail["reason"], KEY_REASONS)) || starts(&error["message"], KEY_MESSAGES)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn of(status: u16, body: &Value) -> Failure {
        failure(status, None, body.to_string().as_bytes())
    }

    #[test]
    fn each_servers_wording_gets_its_own_cure() {
        for (status, message, kind) in [
            (
                400,
                "The decoder prompt (length 2136) is longer than the maximum model length of 2048.",
                "context_length",
            ),
            (400, "prompt is too long: 200001 tokens > 200000 maximum", "context_length"),
            (400, "Unknown name \"API key not valid\"", "rejected"),
            (402, "This request requires more credits, or fewer max_tokens.", "rejected"),
            (402, "Prompt tokens limit exceeded: 230799 > 91442.", "rejected"),
            (402, "Insufficient credits.", "quota"),
            (403, "Your API key was reported as leaked.", "signed_out"),
            (403, "Your input was flagged.", "rejected"),
            (404, "No endpoints found that support tool use.", "rejected"),
            (404, "No endpoints found for org/model.", "unknown_model"),
            (429, "Rate limit exceeded: free-models-per-day.", "quota"),
            (429, "Rate limit exceeded: free-models-per-min.", "throttled"),
            (429, "Your prepayment credits are depleted.", "quota"),
            (500, "image input is not supported - hint: you may need to provide the mmproj", "rejected"),
            (503, "Loading model", "vendor"),
        ] {
            assert_eq!(<&str>::from(&of(status, &json!({ "error": { "message": message } }))), kind, "{message}");
        }
    }

    #[test]
    fn a_wait_is_given_in_seconds_or_as_a_date() {
        let headers = ["7", "Thu, 01 Jan 1970 00:02:00 GMT", "Thu, 01 Jan 1970 00:00:01 GMT", "soon"];
        assert_eq!(headers.map(|header| wait_s(header, 100)), [Some(7), Some(20), None, None]);
    }

    #[test]
    fn a_servers_reason_is_found_wherever_it_puts_it() {
        for body in [
            json!({ "error": "why" }),
            json!([{ "error": { "message": "why" } }]),
            json!({ "object": "error", "message": "why" }),
            json!({ "detail": "why" }),
            json!({ "detail": [{ "msg": "why", "input": "What is a context window?" }] }),
            json!({ "error": "Bad Request", "message": "why" }),
            json!({ "error": { "message": "Provider returned error", "metadata": { "raw": "why" } } }),
        ] {
            assert_eq!(of(400, &body), Failure::Rejected("why".into()), "{body}");
        }
        assert_eq!(failure(400, None, b"<html>"), Failure::Rejected("status 400".into()));
    }
}
