//! What the runner must be told of a CLI: how to survey it, sign in to it, prove its lockdown, and talk to it.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use capitoline_proto::{Call, Capabilities, Failure, ModelInfo, Window};

use super::{Binding, Launch, Session, Site};

/// What is known of a CLI before any copy of it has run.
pub trait Cli: Sync {
    fn traits(&self) -> &'static Traits;

    /// The next step in finding out about the installed copy, given what the questions so far printed. No step may
    /// spend a token. `dir` is a new call directory for the next question. An error says what is wrong with the CLI.
    fn survey(&self, site: &Site, dir: &Path, answers: &[Printed]) -> Result<Step, String>;

    fn sign_in(&self, site: &Site) -> SignIn;

    /// How to run it against a listener of the runner's own. A CLI with none must guard each call instead.
    fn rehearsal(&self) -> Option<Rehearsal>;

    /// Where the real program may be, if `program` is only a launcher that would add a process to each call.
    fn native(&self, _program: &Path) -> Vec<PathBuf> {
        Vec::new()
    }
}

pub struct Traits {
    /// The command that installs it.
    pub install: &'static str,
    /// The files of the login directory that hold a login. They are watched, and never opened.
    pub login_files: &'static [&'static str],
    /// The user's own login, if `capctl up` may borrow it.
    pub borrow: Option<Borrow>,
    /// Whether it is stopped by SIGTERM, or only by closing its stdin.
    pub sigterm: bool,
    /// The login file, if any, whose `NAME=value` lines are read as an `env_file`'s are. It is the gateway's own file.
    pub key_file: Option<&'static str>,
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
    pub capabilities: Capabilities,
    /// Empty if the listing failed.
    pub models: Vec<ModelInfo>,
    pub windows: Vec<Window>,
    pub dialect: Arc<dyn Dialect>,
}

/// How to talk to the copy that was surveyed.
pub trait Dialect: Send + Sync {
    /// Refuses a call that the CLI cannot take, before any process is spent on it.
    fn admit(&self, _call: &Call) -> Result<(), Failure> {
        Ok(())
    }

    /// What of a call must be known when its process starts. Only a spare with an equal binding can serve it.
    fn binding(&self, _call: &Call) -> Binding {
        Binding::default()
    }

    /// Whether [`Session::prime`] would save such a call enough time to be worth a process.
    fn gains_by_priming(&self, _call: &Call) -> bool {
        false
    }

    /// A process for one call, in the empty directory `dir`.
    fn start(&self, site: &Site, dir: &Path, binding: &Binding) -> (Launch, Box<dyn Session>);

    /// A run that refreshes the login, for a CLI whose calls must not do so themselves. It follows a refused token.
    fn renewal(&self, _site: &Site, _dir: &Path) -> Option<Question> {
        None
    }
}

/// What the lockdown proof needs to know of a CLI.
#[derive(Default)]
pub struct Rehearsal {
    /// A made-up login: files for the login directory, by name.
    pub login: Vec<(&'static str, String)>,
    /// More places in the login directory where a file that must not be sent is planted.
    pub plant: &'static [&'static str],
    /// The JSON that the listener gives for a request other than the model call, by its path. With none, a 404.
    pub reply: Option<fn(&str) -> Option<String>>,
    /// Tools can come with a model, so each listed one is tried.
    pub every_model: bool,
}

/// The CLI's own sign-in, which runs on the owner's terminal.
pub struct SignIn {
    /// None if there is only a key to paste.
    pub launch: Option<Launch>,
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
