//! An error as Anthropic's clients expect it.

use axum::{body::Body, extract::Request, http::header, middleware::Next, response::Response};
use serde_json::{Value, json};

use crate::error::ApiError;

pub const THREAD: &str = "thread";

/// `code` and `param` are the gateway's own, as on every other route.
pub fn body(error: &ApiError) -> Value {
    let family = match error.code.status() {
        401 => "authentication_error",
        403 => "permission_error",
        404 => "not_found_error",
        413 => "request_too_large",
        429 => "rate_limit_error",
        503 if error.worth_repeating => "overloaded_error",
        504 => "timeout_error",
        500.. => "api_error",
        _ => "invalid_request_error",
    };
    let code: &str = error.code.into();
    let mut body = json!({ "type": "error", "error": { "type": family, "message": error.message, "code": code, "param": error.param } });
    if error.param.as_deref() == Some(THREAD) {
        // The SDKs' tool runners ask for a thread unbidden, and on this code carry on without one.
        body["error"]["details"] = json!({ "error_code": "thread_unsupported_request" });
    }
    body
}

/// Stands outside the door, so that a refused credential takes this shape too.
pub async fn reshape(request: Request, next: Next) -> Response {
    let path = request.uri().path();
    // Both vendors' clients list the models at one path.
    let lists = path.starts_with("/v1/models") && request.headers().contains_key("anthropic-version");
    let ours = lists || path.starts_with("/v1/messages");
    let mut response = next.run(request).await;
    if !ours {
        return response;
    }
    let id = response.headers().get("x-request-id").cloned();
    if let Some(error) = response.extensions_mut().remove::<ApiError>() {
        let mut body = body(&error);
        body["request_id"] = id.as_ref().and_then(|id| id.to_str().ok()).into();
        response.headers_mut().remove(header::CONTENT_LENGTH);
        *response.body_mut() = Body::from(body.to_string());
    }
    response.headers_mut().extend(id.map(|id| (header::HeaderName::from_static("request-id"), id)));
    response
}
