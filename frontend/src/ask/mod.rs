//! The one request that every dialect parses into, and the one event stream that every dialect renders.

mod answer;
pub mod calls;
mod conversation;
pub mod council;
pub mod image;
pub mod progress;
mod relay;
pub mod report;
mod schema;
mod stop;
pub mod tools;
mod workshop;

use capitoline_proto::{Effort, Prompt};

pub use answer::{Answer, Audience, Completion, Event, Sink};
pub use conversation::Conversation;
pub use relay::relay;
pub use schema::{Adapted, Schema};
pub use stop::{Cutter, Stops};

use crate::error::ApiError;

#[derive(Debug, Clone, Default)]
pub struct Ask {
    pub model: String,
    pub effort: Option<Effort>,
    pub prompt: Prompt,
    /// The answer must fit it. Without this, a schema in `prompt.output` is only asked for.
    pub schema: Option<Schema>,
    pub stop: Stops,
    /// The fields that no provider honours.
    pub ignored: Vec<String>,
    pub names: FieldNames,
    /// The client asks for the exchange to be kept, as a council's can be.
    pub store: bool,
}

/// What the client's dialect calls the fields that a provider may ignore or refuse.
#[derive(Debug, Clone, Copy)]
pub struct FieldNames {
    pub messages: &'static str,
    pub effort: &'static str,
    pub max_tokens: &'static str,
    pub schema: &'static str,
}

impl Default for FieldNames {
    fn default() -> Self {
        Self { messages: "messages", effort: "reasoning_effort", max_tokens: "max_tokens", schema: "response_format" }
    }
}

/// An effort as clients write it. Empty is absent.
pub fn effort(word: Option<&str>, param: &str) -> Result<Option<Effort>, ApiError> {
    match word {
        None | Some("") => Ok(None),
        Some("none" | "minimal") => Ok(Some(Effort::Low)),
        Some(word) => word
            .parse()
            .map(Some)
            .map_err(|_| ApiError::field(param, "expected none, minimal, low, medium, high, xhigh, max or ultra")),
    }
}
