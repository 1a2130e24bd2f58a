//! Each CLI's dialect. Nothing here does I/O: lines go in, and lines and events come out.

mod antigravity;
pub mod api;
mod claude;
mod cli;
mod codex;
mod gemini;
mod launch;
#[cfg(test)]
mod properties;
mod session;
mod tools;

use capitoline_config::Kind;

pub use cli::{Borrow, Cli, Dialect, Paste, Printed, Question, Rehearsal, SignIn, Step, Survey, Traits};
pub use launch::{Binding, Launch, Site};
pub use session::{Action, Actions, Session};

pub fn cli(kind: Kind) -> Option<&'static dyn Cli> {
    match kind {
        Kind::Claude => Some(&claude::Claude),
        Kind::Codex => Some(&codex::Codex),
        Kind::Gemini => Some(&gemini::Gemini),
        Kind::Antigravity => Some(&antigravity::Antigravity),
        Kind::Api => None,
    }
}
