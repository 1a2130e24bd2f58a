//! A program that is run again and again, and timed from its start to its end.

use std::fs::File;
use std::process::Command;
use std::time::Duration;

use capitoline_tests::harness::Site;

use crate::race::{Timer, timed};

pub struct Program {
    command: Command,
    input: tempfile::NamedTempFile,
}

impl Program {
    fn new(command: Command) -> Self {
        Self { command, input: tempfile::NamedTempFile::new().unwrap() }
    }

    pub fn capctl(site: &Site, args: &[&str]) -> Self {
        let mut command = site.capctl_command();
        command.args(args);
        Self::new(command)
    }

    pub fn idle(site: &Site) -> Self {
        Self::new(site.command("/bin/true"))
    }

    pub fn reading(self, input: &str) -> Self {
        std::fs::write(&self.input, input).unwrap();
        self
    }

    pub fn timer(mut self) -> Timer {
        Box::new(move || self.time())
    }

    pub fn time(&mut self) -> Duration {
        self.command.stdin(File::open(&self.input).unwrap());
        let (output, took) = timed(|| self.command.output().unwrap());
        assert!(output.status.success(), "{:.500}", String::from_utf8_lossy(&output.stderr));
        took
    }
}
