//! The Debian package, installed under a real systemd. A boot is costly, so each test checks several things.

/// Leaves the test, with the reason, where no container can be booted.
macro_rules! need_container {
    () => {
        if let Some(why) = Container::obstacle() {
            return eprintln!("skipped: {why}");
        }
    };
}

mod clis;
mod first_day;
mod mishaps;
mod upkeep;

use std::ops::Deref;

use capitoline_tests::harness::providers::{claude, codex, gemini};
use serde_json::{Value, json};

use crate::common::*;

const INSTALL: &str = "apt-get install -qy --reinstall /opt/capitoline.deb";
const LOGINS: &str = "/var/lib/capitoline/runner/logins";
const URL: &str = "http://127.0.0.1:8080";

/// A container in which the owner has installed the package and Claude Code, and signed in.
struct Host {
    container: Container,
    /// For its stand-in and its overlay.
    site: Site,
}

impl Deref for Host {
    type Target = Container;

    fn deref(&self) -> &Container {
        &self.container
    }
}

impl Host {
    fn new() -> Self {
        Self::set_up(Container::boot(&[container::LANDLOCK]))
    }

    fn set_up(container: Container) -> Self {
        let site = gemini::signed_out(codex::signed_out(claude::signed_out(Site::bare()))).configure(json!({
            "server": {"port": 8080, "drain_s": PATIENCE.as_secs()},
            "providers": {"claude": {"binary": "claude"}, "codex": {"binary": "codex"}, "gemini": {"binary": "gemini"}},
        }));
        container.sh(INSTALL);
        container.put(&site.path("overlay.yaml"), "/etc/capitoline/overlay.yaml");
        container.sh("ln -s /opt/clis/node_modules/.bin/claude /usr/local/bin/");
        container.sh(&format!("echo {} | sudo capctl login claude", claude::TOKEN));
        Self { container, site }
    }

    fn new_caller(&self, args: &str) -> Client {
        Client::new(URL).with_key(&self.sh(&format!("sudo capctl keys create {args}")))
    }

    /// What `capctl doctor` says of a subject.
    #[track_caller]
    fn finding(&self, subject: &str) -> Value {
        let report: Value = serde_json::from_str(&self.try_sh("capctl doctor --json").stdout).unwrap();
        let found = report["findings"].as_array().unwrap().iter().find(|finding| finding["subject"] == subject);
        found.unwrap_or_else(|| panic!("no {subject} in {report:#}")).clone()
    }

    /// The alert that the runbook lists under that name, once it is in the journal.
    #[track_caller]
    fn alert(&self, event: &str) -> Value {
        let runbook = std::fs::read_to_string(paths::source("docs/runbook.md")).unwrap();
        let row = runbook.lines().find(|line| line.starts_with(&format!("| {event} | `"))).unwrap();
        self.journal_entry(&format!("MESSAGE_ID={}", row.split('`').nth(1).unwrap()))
    }
}
