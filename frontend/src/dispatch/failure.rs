//! What a client is told of each way that a call can fail.

use std::time::Duration;

use capitoline_config::Kind;
use capitoline_proto::{Failure, State};

use super::Model;
use crate::{
    error::{ApiError, Code, excerpt},
    time,
};

/// A vendor that asks for a longer wait gets it from the client, who is told, and not from a held slot.
pub const LONGEST_WAIT: Duration = Duration::from_secs(30);
/// The longest `Retry-After` that the official SDKs keep to. Past it, older releases ask again within seconds.
const LONGEST_SDK_WAIT: Duration = Duration::from_secs(60);

/// A call's failure, on either side of the runner's socket.
#[derive(Debug, Clone, PartialEq)]
pub enum Setback {
    Provider(Failure),
    /// The request never reached the runner.
    RunnerDown,
    /// The runner went away in mid-call.
    RunnerLost,
}

impl Setback {
    pub fn may_have_reached_the_vendor(&self) -> bool {
        !matches!(
            self,
            Self::RunnerDown | Self::Provider(Failure::Unavailable(_) | Failure::OwnerOnly | Failure::Invalid(_))
        )
    }
}

impl From<Failure> for Setback {
    fn from(failure: Failure) -> Self {
        Self::Provider(failure)
    }
}

pub fn explain(setback: &Setback, model: &Model) -> ApiError {
    let (name, provider) = (&model.name, &model.provider);
    let failure = match setback {
        Setback::Provider(failure) => failure,
        Setback::RunnerDown => return runner_down(),
        Setback::RunnerLost => return Code::CliCrashed.because("the runner stopped during the call; send it again"),
    };
    match failure {
        Failure::Invalid(why) => Code::BadRequest.because(format!("{name} cannot take this request: {why}")),
        // Clients shorten a conversation, or turn to a larger model, only on the vendors' own phrases for this.
        Failure::ContextLength => Code::ContextLengthExceeded.because(format!(
            "the prompt is too long for {name}: it exceeds the context window; shorten the conversation"
        )),
        Failure::Rejected(why) => {
            Code::VendorRejected.because(format!("the vendor declined this request: {}", excerpt(why, 1000)))
        }
        Failure::Quota { resets_at, .. } => {
            quota_spent(name, resets_at.map_or(60, |at| at.saturating_sub(capitoline_host::now())))
        }
        Failure::Throttled { retry_after_s } => {
            let message = format!("the vendor is limiting the rate of calls to {name}; slow down");
            with_wait(Code::RateLimited.because(message), *retry_after_s)
        }
        Failure::Vendor { retry_after_s } => {
            let message = format!("the vendor of {name} is failing or overloaded; try later, or another model");
            with_wait(Code::VendorError.because(message), *retry_after_s)
        }
        Failure::Connection => {
            Code::VendorError.because(format!("the vendor of {name} cannot be reached; check the gateway's network"))
        }
        Failure::Cut => Code::BadOutput.because(format!("the answer of {name} broke off; send the request again")),
        Failure::UnknownModel => Code::UnknownModel
            .because(format!("the vendor does not serve {name} to this account; GET /v1/models lists the others"))
            .at("model"),
        Failure::SignedOut => unavailable(provider, State::SignedOut),
        Failure::Unavailable(state) => unavailable(provider, *state),
        Failure::OwnerOnly => owner_only(provider),
        Failure::Crashed => {
            Code::CliCrashed.because(format!("the {provider} CLI crashed; if it does so again, see `capctl status`"))
        }
        Failure::BadOutput(why) => Code::BadOutput.because(format!("{name} gave no usable answer: {why}")),
        Failure::Timeout => Code::Timeout
            .because(format!("{name} did not finish in time; ask for less, or raise providers.{provider}.timeout_s")),
    }
}

/// Passes on the wait that the vendor asked for. One that the gateway would not sit out is left to the client's SDK.
fn with_wait(error: ApiError, asked_s: Option<u32>) -> ApiError {
    let Some(asked) = asked_s.map(|seconds| Duration::from_secs(seconds.into())) else { return error };
    error.retry_after(asked.as_secs()).worth_repeating(LONGEST_WAIT < asked && asked <= LONGEST_SDK_WAIT)
}

pub fn quota_spent(name: &str, wait: i64) -> ApiError {
    let message = format!("the quota for {name} is spent; try again in {}, or use another model", time::span(wait));
    Code::RateLimited.because(message).retry_after(wait.max(0).unsigned_abs())
}

pub fn unavailable(provider: &str, state: State) -> ApiError {
    let why = match state {
        State::SignedOut => {
            let cure = if Kind::of_cli(provider).is_some() {
                format!("run `capctl login {provider}`")
            } else {
                "put a valid key in its api_key_file".into()
            };
            return Code::AuthExpired.because(format!("{provider} is not signed in; the gateway's owner must {cure}"));
        }
        State::Starting => {
            let error = Code::ModelUnavailable.because(format!("{provider} is still starting; try again shortly"));
            return error.retry_after(5).worth_repeating(true);
        }
        State::Missing => "is not installed",
        State::Unsafe => "failed its lockdown proof",
        State::Failing | State::Ok => "is failing",
    };
    Code::ModelUnavailable.because(format!("{provider} {why}; `capctl status` tells the gateway's owner what to do"))
}

pub fn owner_only(provider: &str) -> ApiError {
    Code::Forbidden.because(format!(
        "{provider} runs on a borrowed login, which serves only the gateway's owner; \
         `capctl login {provider}` opens it to other keys"
    ))
}

pub fn runner_down() -> ApiError {
    let error = Code::ModelUnavailable.because("the gateway's runner is not running; try again shortly");
    error.retry_after(2).worth_repeating(true)
}
