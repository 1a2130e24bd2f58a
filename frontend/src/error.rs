//! The one error that every route gives, whatever its dialect.

use std::fmt;

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Code {
    BadRequest,
    #[strum(serialize = "bad_request")]
    TooLarge,
    ContextLengthExceeded,
    VendorRejected,
    Unauthorized,
    Forbidden,
    UnknownModel,
    NotFound,
    #[strum(serialize = "not_found")]
    WrongMethod,
    RateLimited,
    CliCrashed,
    BadOutput,
    VendorError,
    ModelUnavailable,
    AuthExpired,
    Busy,
    QueueFull,
    StorageUnavailable,
    Timeout,
}

impl Code {
    pub fn status(self) -> u16 {
        match self {
            Self::BadRequest | Self::ContextLengthExceeded | Self::VendorRejected => 400,
            Self::Unauthorized => 401,
            Self::Forbidden => 403,
            Self::UnknownModel | Self::NotFound => 404,
            Self::WrongMethod => 405,
            Self::TooLarge => 413,
            Self::RateLimited => 429,
            Self::CliCrashed | Self::BadOutput | Self::VendorError => 502,
            Self::ModelUnavailable | Self::AuthExpired | Self::Busy | Self::QueueFull | Self::StorageUnavailable => 503,
            Self::Timeout => 504,
        }
    }

    pub fn because(self, message: impl Into<String>) -> ApiError {
        let retry_after_s = match self {
            Self::Busy | Self::QueueFull | Self::StorageUnavailable => Some(5),
            Self::ModelUnavailable | Self::AuthExpired | Self::RateLimited => Some(30),
            _ => None,
        };
        let worth_repeating = matches!(self, Self::Busy | Self::QueueFull | Self::StorageUnavailable);
        ApiError { code: self, message: message.into(), param: None, retry_after_s, worth_repeating }
    }
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub struct ApiError {
    pub code: Code,
    /// Says what to do next. It never holds a CLI's stderr or a path.
    pub message: String,
    pub param: Option<String>,
    pub retry_after_s: Option<u64>,
    /// Nothing was spent, and the cause may pass in seconds. Otherwise SDKs are told not to repeat the call.
    pub worth_repeating: bool,
}

impl ApiError {
    /// A field of the request is invalid or unsupported.
    pub fn field(param: impl Into<String>, problem: impl fmt::Display) -> Self {
        let param = param.into();
        Code::BadRequest.because(format!("{param}: {problem}")).at(param)
    }

    pub fn at(self, param: impl Into<String>) -> Self {
        Self { param: Some(param.into()), ..self }
    }

    pub fn retry_after(self, seconds: u64) -> Self {
        Self { retry_after_s: Some(seconds.max(1)), ..self }
    }

    pub fn worth_repeating(self, worth_repeating: bool) -> Self {
        Self { worth_repeating, ..self }
    }
}

impl fmt::Display for ApiError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code, self.message)
    }
}

/// Someone else's text, cut to a length that suits a message.
pub fn excerpt(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}
