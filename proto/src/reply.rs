//! What comes back from a call.

use serde::{Deserialize, Serialize};

use crate::State;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Reply {
    Delta(Delta),
    /// The id of the model that really answers.
    Model(String),
    /// The tokens so far, sent as soon as they are known so that a cancelled call is counted too.
    Usage {
        tokens: Tokens,
        /// The provider's own JSON block.
        raw: String,
    },
    End(Result<Finish, Failure>),
}

/// A piece of the answer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Delta {
    Text(String),
    Reasoning(String),
    /// The words of a refusal, where the vendor sends them apart from the text.
    Refusal(String),
    /// Opens the next tool call.
    ToolCall {
        id: String,
        name: String,
    },
    /// More of the arguments of the tool call at `index`, counted from 0 in the order opened.
    ToolArguments {
        index: u32,
        json: String,
    },
    /// A whole generated image, in base64.
    Image(String),
}

impl Delta {
    /// What this piece counts against the limit on an answer's size.
    pub fn bytes(&self) -> usize {
        match self {
            Self::Text(text)
            | Self::Reasoning(text)
            | Self::Refusal(text)
            | Self::Image(text)
            | Self::ToolArguments { json: text, .. } => text.len(),
            Self::ToolCall { id, name } => id.len() + name.len(),
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Finish {
    #[default]
    Stop,
    Length,
    ToolCalls,
    Refusal,
}

/// Token counts, normalised across vendors.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tokens {
    /// Includes `cached`.
    pub input: u64,
    pub cached: u64,
    /// Leaves out `reasoning`, where the vendor tells them apart.
    pub output: u64,
    pub reasoning: u64,
}

impl Tokens {
    pub fn completion(&self) -> u64 {
        self.output.saturating_add(self.reasoning)
    }

    pub fn total(&self) -> u64 {
        self.input.saturating_add(self.completion())
    }
}

impl std::ops::AddAssign for Tokens {
    fn add_assign(&mut self, other: Self) {
        self.input = self.input.saturating_add(other.input);
        self.cached = self.cached.saturating_add(other.cached);
        self.output = self.output.saturating_add(other.output);
        self.reasoning = self.reasoning.saturating_add(other.reasoning);
    }
}

/// Why a call gave no answer. The texts reach clients: they never hold a CLI's stderr or a path.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Failure {
    /// The runner or the provider cannot take this call; nothing was sent.
    Invalid(String),
    ContextLength,
    /// The vendor declined this request, for the reason it gave.
    Rejected(String),
    Quota {
        scope: QuotaScope,
        /// Unix seconds.
        resets_at: Option<i64>,
    },
    /// A passing limit on the rate of calls.
    Throttled {
        retry_after_s: Option<u32>,
    },
    /// A 408, a 5xx or an overload.
    Vendor {
        retry_after_s: Option<u32>,
    },
    /// The vendor could not be reached.
    Connection,
    /// The answer broke off.
    Cut,
    UnknownModel,
    /// The vendor refused the login.
    SignedOut,
    /// The provider serves nothing in this state; nothing was sent.
    Unavailable(State),
    /// The login serves only the owner; nothing was sent.
    OwnerOnly,
    Crashed,
    BadOutput(String),
    Timeout,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum QuotaScope {
    Model,
    Plan,
}
