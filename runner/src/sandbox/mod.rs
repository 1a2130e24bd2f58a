//! Running a program confined.
//!
//! The runner starts a *keeper*, a fresh copy of itself, for each process. The keeper confines and starts the CLI,
//! stops it when told to or when the runner dies, and deletes the call directory. So every ending takes one path.

mod dir;
mod keeper;
mod launcher;
mod process;

use std::{path::PathBuf, time::Duration};

use capitoline_host::confine::Policy;
use serde::{Deserialize, Serialize};

pub use dir::{CallDir, sweep};
pub use keeper::keep;
pub use process::{Heard, Process, Sandbox};

/// What a keeper is told, on its command line. The CLI's environment is the keeper's own.
#[derive(Serialize, Deserialize)]
struct Plan {
    runner: i32,
    program: PathBuf,
    args: Vec<String>,
    dir: PathBuf,
    /// For the CLI alone: the keeper must outlive its end.
    cgroup: Option<PathBuf>,
    policy: Policy,
    sigterm: bool,
    grace: Duration,
}
