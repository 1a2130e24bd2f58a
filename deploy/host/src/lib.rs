//! What both daemons need from Linux and systemd: sockets, logging, an unprivileged process, and confinement.

pub mod alert;
pub mod cgroup;
pub mod confine;
pub mod link;
pub mod log;
pub mod process;
pub mod service;
pub mod sockets;
mod syscalls;

use std::{error::Error, fmt::Display, process::ExitCode};

/// A step that failed, named with its object, for a person to read.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Fault(pub String);

pub trait Context<T> {
    /// Says what could not be done: "cannot `action`: cause".
    fn cannot(self, action: impl Display) -> Result<T, Fault>;
}

impl<T, E: Display> Context<T> for Result<T, E> {
    fn cannot(self, action: impl Display) -> Result<T, Fault> {
        self.map_err(|cause| Fault(format!("cannot {action}: {cause}")))
    }
}

/// An HTTP library's own message says only that a request failed. This says why.
pub fn root_cause(error: &dyn Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

/// The end of a `main`: a failure goes to stderr under the program's name.
pub fn exit(program: &str, result: Result<ExitCode, Box<dyn Error>>) -> ExitCode {
    result.unwrap_or_else(|error| {
        eprintln!("{program}: {error}");
        ExitCode::FAILURE
    })
}

/// Unix seconds.
pub fn now() -> i64 {
    now_ms() / 1000
}

/// Unix milliseconds.
pub fn now_ms() -> i64 {
    std::time::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_millis() as i64)
}
