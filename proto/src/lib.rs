//! The messages between the frontend and the runner, and their framing.
//!
//! One connection is one request: [`VERSION`], a [`Request`], then the runner's replies. The frontend may have been
//! taken over, so a request is data only: it has no field for an argument, a variable, a path or a CLI's message.
//! JSON travels as a string, because the encoding is positional.

mod call;
mod effort;
mod fence;
mod frame;
#[cfg(test)]
mod properties;
mod reply;
mod status;

pub use call::{
    Call, Image, ImageType, Output, Part, Prompt, Role, Sampling, Tool, ToolCall, ToolChoice, Turn, is_json_object,
    is_plain_name,
};
pub use effort::Effort;
pub use fence::fence;
pub use frame::{FrameError, MAX_FRAME, Reader, VERSION, Writer};
pub use reply::{Delta, Failure, Finish, QuotaScope, Reply, Tokens};
pub use status::{Capabilities, ModelInfo, ProviderStatus, SchemaForm, State, Window};

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Request {
    /// Ask a model. Answered by [`Reply`] frames, of which [`Reply::End`] is the last.
    Call(Box<Call>),
    /// Follow the providers. Answered by a `Vec<ProviderStatus>` frame now, and another after each change.
    Watch,
    /// Check every provider now, which costs no tokens. Answered by one `Vec<ProviderStatus>` frame.
    Check,
}
