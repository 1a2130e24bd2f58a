//! The `probe` program: configured in Claude Code's place, it does inside the sandbox what a real CLI will not.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::providers::claude;
use super::{Site, chat, paths, run};

/// What the probe is asked to do. It answers [`DONE`], or the error that it met.
#[derive(Debug, Deserialize, Serialize)]
pub enum Act {
    Read(PathBuf),
    List(PathBuf),
    Write(PathBuf),
    Truncate(PathBuf),
    ConnectUnix(PathBuf),
    ConnectTcp(u16),
    Listen,
    /// Sends the null signal, which only asks for permission.
    Signal(i32),
    /// Succeeds if this environment variable is set.
    Variable(String),
    /// Starts a child. Both ignore SIGTERM and never answer.
    Linger,
    /// Prints lines of this length without end.
    Flood {
        stderr: bool,
        line_bytes: usize,
    },
    /// Prints this on stderr and exits.
    Crash(String),
}

/// Asks the probe to give this answer, wait for SIGTERM, and then leave [`WARNED`] in its login's directory.
#[derive(Deserialize, Serialize)]
pub struct Falter {
    pub text: String,
    pub stop_reason: String,
}

pub const WARNED: &str = "warned";
pub const DONE: &str = "done";
/// What the probe prints in place of the CLI's own sign-in.
pub const SIGN_IN: &str = "the probe signs in";

impl Act {
    /// The chat request that makes the gateway's probe do this.
    pub fn request(&self) -> Value {
        chat(claude::PROVIDER.model, &serde_json::to_string(self).unwrap())
    }

    pub fn unconfined(&self, site: &Site) -> String {
        run(site.command(binary()).arg("act").arg(serde_json::to_string(self).unwrap()), "").output()
    }
}

pub fn binary() -> PathBuf {
    paths::binary("probe")
}

pub fn site() -> Site {
    let site = Site::bare().with_cli(claude::PROVIDER.name, &binary());
    claude::sign_in(&site);
    site
}
