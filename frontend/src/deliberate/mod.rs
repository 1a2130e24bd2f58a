//! Several models on one question, as a plan over the dispatcher.
//!
//! `seating`, `ballot`, `tally` and `prompts` decide and do no I/O. `clerk` makes every call, `stages` are made of
//! its calls, and `council` puts the stages in order.

mod ballot;
mod brief;
mod clerk;
pub mod consult;
mod council;
mod holdings;
mod minutes;
mod prompts;
mod quorum;
mod seating;
mod stages;
mod tally;

pub use council::{Chores, Council};
pub use minutes::{Keeper, Minute, Minutes};
pub use quorum::Quorum;
pub use seating::failure_of;
