//! Several models on one question, as a plan over the dispatcher.
//!
//! `seating`, `ballot`, `tally` and `prompts` decide and do no I/O. A `step` is one seat's part in a stage, and a
//! `walk` finds a model that answers it. The `clerk` hears each stage's steps, and keeps the `minutes`. `council` and
//! `consult` put the stages in order.

mod ballot;
mod brief;
mod clerk;
pub mod consult;
mod council;
mod holdings;
mod json;
mod minutes;
mod prompts;
#[cfg(test)]
mod properties;
mod quorum;
mod seating;
mod step;
mod tally;
mod walk;

pub use council::{Chores, Council};
pub use minutes::{Keeper, Minute, Minutes};
pub use quorum::{Quorum, settle};
pub use seating::failure_of;
