//! An error as OpenAI's clients expect it.

use axum::{
    Json,
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use crate::error::{ApiError, Code};

#[derive(Serialize, JsonSchema)]
pub struct ErrorBody<'a> {
    error: Problem<'a>,
}

#[derive(Serialize, JsonSchema)]
struct Problem<'a> {
    /// Says what to do next.
    message: &'a str,
    #[serde(rename = "type")]
    family: &'a str,
    code: &'a str,
    /// The request's field that is at fault.
    param: Option<&'a str>,
}

pub fn body(error: &ApiError) -> Value {
    let family = match error.code.status() {
        401 => "authentication_error",
        403 => "permission_error",
        429 => "rate_limit_error",
        500.. => "server_error",
        _ => "invalid_request_error",
    };
    let (message, code, param) = (&error.message, error.code.into(), error.param.as_deref());
    json!(ErrorBody { error: Problem { message, family, code, param } })
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.code.status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let mut response = (status, Json(body(&self))).into_response();
        let headers = response.headers_mut();
        if let Some(seconds) = self.retry_after_s {
            headers.insert(header::RETRY_AFTER, seconds.into());
        }
        if !self.worth_repeating {
            headers.insert("x-should-retry", HeaderValue::from_static("false"));
        }
        if self.code == Code::Unauthorized {
            headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        // For a dialect that words its errors in another way.
        response.extensions_mut().insert(self);
        response
    }
}
