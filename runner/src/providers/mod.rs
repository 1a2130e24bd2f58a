//! Each CLI's dialect. Nothing here does I/O: lines go in, and lines and events come out.

mod claude;
mod launch;
mod session;

use std::{path::Path, sync::Arc};

use capitoline_config::Kind;
use capitoline_proto::{Call, Capabilities, ModelInfo, Window};

pub use launch::{Binding, Launch, Site};
pub use session::{Action, Actions, Session};

pub fn cli(kind: Kind) -> &'static dyn Cli {
    match kind {
        Kind::Claude => &claude::Claude,
    }
}

/// What is known of a CLI before any copy of it has run.
pub trait Cli: Sync {
    fn traits(&self) -> &'static Traits;

    /// The next step in finding out about the installed copy, given what the questions so far printed. No step may
    /// spend a token. `dir` is a new call directory for the next question. An error says what is wrong with the CLI.
    fn survey(&self, site: &Site, dir: &Path, answers: &[Printed]) -> Result<Step, String>;

    fn sign_in(&self, site: &Site) -> SignIn;
}

pub struct Traits {
    pub capabilities: Capabilities,
    /// The command that installs it.
    pub install: &'static str,
    /// The files of the login directory that hold a login. They are watched, and never opened.
    pub login_files: &'static [&'static str],
    /// The user's own login, if `capctl up` may borrow it.
    pub borrow: Option<Borrow>,
    /// Whether it is stopped by SIGTERM, or only by closing its stdin.
    pub sigterm: bool,
}

pub struct Borrow {
    /// Under the home directory.
    pub dir: &'static str,
    /// The CLI tells the model whose login it is.
    pub owner_only: bool,
}

pub enum Step {
    Ask(Question),
    Done(Survey),
}

/// A confined run of the CLI, whose output is collected.
#[derive(Default)]
pub struct Question {
    pub launch: Launch,
    pub input: Vec<u8>,
    /// Stdin stays open until a line of stdout passes this. Without it, stdin is closed after the input.
    pub until: Option<fn(&[u8]) -> bool>,
}

impl From<Launch> for Step {
    fn from(launch: Launch) -> Self {
        Self::Ask(Question { launch, ..Question::default() })
    }
}

#[derive(Debug, Default)]
pub struct Printed {
    pub success: bool,
    pub stdout: String,
    /// Its last few kilobytes.
    pub stderr: String,
}

impl Printed {
    /// Why this was not the answer that `what` should have given.
    pub fn complaint(&self, what: &str) -> String {
        let last = self.stderr.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("no message");
        format!("{what} failed ({})", last.trim().chars().take(300).collect::<String>().escape_debug())
    }
}

pub struct Survey {
    pub version: String,
    pub signed_in: bool,
    /// Empty if the listing failed.
    pub models: Vec<ModelInfo>,
    pub windows: Vec<Window>,
    pub dialect: Arc<dyn Dialect>,
}

/// How to talk to the copy that was surveyed.
pub trait Dialect: Send + Sync {
    /// What of a call must be known when its process starts. Only a spare with an equal binding can serve it.
    fn binding(&self, _call: &Call) -> Binding {
        Binding::default()
    }

    /// A process for one call, in the empty directory `dir`.
    fn start(&self, site: &Site, dir: &Path, binding: &Binding) -> (Launch, Box<dyn Session>);
}

/// The CLI's own sign-in, which runs on the owner's terminal.
pub struct SignIn {
    pub launch: Launch,
    /// For a sign-in that ends by showing a secret, which the owner then pastes.
    pub paste: Option<Paste>,
}

pub struct Paste {
    /// What to ask for.
    pub name: &'static str,
    /// In the login directory.
    pub file: &'static str,
    /// The file's content, or why this is not the secret.
    pub store: fn(&str) -> Result<String, String>,
}
