//! One installation: a temporary directory, its configuration and its stand-in vendor.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use nix::unistd::geteuid;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Finished, merged, paths, run};
use crate::standin::StandIn;

pub struct Site {
    pub vendor: StandIn,
    root: TempDir,
    overlay: Value,
    env: BTreeMap<String, OsString>,
}

impl Site {
    /// A machine with no CLI on it: `PATH` is an empty directory, so that none of the user's can be found.
    pub fn bare() -> Self {
        let root = tempfile::Builder::new().prefix("capitoline-").tempdir().unwrap();
        let mut env = BTreeMap::new();
        for (name, dir) in [("HOME", "home"), ("PATH", "bin")] {
            fs::create_dir(root.path().join(dir)).unwrap();
            env.insert(name.into(), root.path().join(dir).into());
        }
        env.insert("CAPITOLINE_OVERLAY".into(), root.path().join("overlay.yaml").into());
        let quick = json!({"server": {"port": 0}, "runner": {"grace_s": 1}, "dispatch": {"backoff_s": 0.01}});
        Self { vendor: StandIn::start(), root, overlay: json!({}), env }.configure(quick)
    }

    /// Points a provider's CLI at the stand-in.
    ///
    /// CLIs refresh tokens and fetch profiles from their real vendor whatever the base URL is. The stand-in is
    /// therefore their proxy too, and it tunnels nothing.
    pub fn with_cli(self, provider: &str, binary: &Path) -> Self {
        let url = self.vendor.url();
        let env = json!({"HTTPS_PROXY": url, "NO_PROXY": "127.0.0.1"});
        self.configure_provider(provider, json!({"binary": binary, "base_url": url, "env": env, "spares": 1}))
    }

    /// Merges settings into the overlay.
    pub fn configure(mut self, settings: Value) -> Self {
        self.overlay = merged(self.overlay.take(), settings);
        self.write("overlay.yaml", &format!("{:#}", self.overlay));
        self
    }

    pub fn configure_provider(self, provider: &str, settings: Value) -> Self {
        let providers = Value::from_iter([(provider, settings)]);
        self.configure(json!({"providers": providers}))
    }

    /// Sends notifications to the stand-in.
    pub fn notifying(self) -> Self {
        let url_file = self.write("notify.url", &format!("{}/notify\n", self.vendor.url()));
        self.configure(json!({"notify": {"url_file": url_file}}))
    }

    pub fn env(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.env.insert(name.into(), value.into());
        self
    }

    /// A path in the site. `home` is `HOME`, `state` is `--dir`, and the site itself is the working directory.
    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.path().join(relative)
    }

    pub fn write(&self, relative: &str, content: &str) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// A command that sees nothing of the caller's environment.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(&self.root);
        command
    }

    /// One of the product's programs, started through the words of `wrapper`.
    pub fn product_command(&self, wrapper: &[&OsStr], program: &str) -> Command {
        let binary = paths::binary(program);
        let words = [wrapper, &[binary.as_os_str()]].concat();
        let mut command = self.command(words[0]);
        command.args(&words[1..]).arg("--dir").arg(self.path("state"));
        command
    }

    /// A daemon on its own. It refuses to hold capabilities, so root sheds them first.
    pub fn daemon_command(&self, program: &str) -> Command {
        let setpriv = ["/usr/bin/setpriv", "--bounding-set=-all", "--inh-caps=-all"].map(OsStr::new);
        self.product_command(if geteuid().is_root() { &setpriv } else { &[] }, program)
    }

    pub fn capctl_command(&self) -> Command {
        self.product_command(&[], "capctl")
    }

    pub fn capctl(&self, args: &[&str]) -> Finished {
        run(self.capctl_command().args(args), "")
    }
}
