//! Programs that a test starts, and the processes that those start in turn.

use std::fs;
use std::io::{Seek, Write};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;
use tempfile::NamedTempFile;

use super::paths::entries;
use super::wait::{poll, wait_for, wait_until};

/// Runs a command to its end, with `input` on stdin.
pub fn run(command: &mut Command, input: &str) -> Finished {
    let mut stdin = tempfile::tempfile().unwrap();
    stdin.write_all(input.as_bytes()).unwrap();
    stdin.rewind().unwrap();
    Daemon::start_reading(command, stdin.into()).finish()
}

#[derive(Debug)]
pub struct Finished {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    /// What a command that must succeed printed.
    #[track_caller]
    pub fn output(self) -> String {
        assert!(self.status.success(), "{self:#?}");
        self.stdout.trim_end().into()
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.output()).unwrap()
    }

    /// Asserts that the command failed, and that its complaint holds each of `parts`.
    #[track_caller]
    pub fn assert_complains(&self, parts: &[&str]) {
        assert!(!self.status.success(), "{self:#?}");
        assert!(parts.iter().all(|part| self.stderr.contains(part)), "expected {parts:?} in {self:#?}");
    }
}

/// A running child. Dropping it stops it, and shows the end of its log if the test is failing.
pub struct Daemon {
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Daemon {
    pub fn start(command: &mut Command) -> Self {
        Self::start_reading(command, Stdio::null())
    }

    pub fn start_reading(command: &mut Command, stdin: Stdio) -> Self {
        let (stdout, stderr) = (NamedTempFile::new().unwrap(), NamedTempFile::new().unwrap());
        command.stdin(stdin).stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap());
        Self { child: command.spawn().unwrap(), stdout, stderr }
    }

    pub fn process(&self) -> Process {
        Process::at(Path::new(&format!("/proc/{}", self.child.id()))).expect("the process has ended")
    }

    pub fn stdout(&self) -> String {
        fs::read_to_string(&self.stdout).unwrap()
    }

    pub fn stderr(&self) -> String {
        fs::read_to_string(&self.stderr).unwrap()
    }

    /// Waits for a condition that only a live process can bring about.
    #[track_caller]
    pub fn wait_until(&mut self, what: &str, mut holds: impl FnMut(&Self) -> bool) {
        wait_until(what, || {
            assert_eq!(self.child.try_wait().unwrap(), None, "the process ended before {what}");
            holds(self)
        });
    }

    pub fn finish(mut self) -> Finished {
        let status = wait_for("the process to end", || self.child.try_wait().unwrap());
        Finished { status, stdout: self.stdout(), stderr: self.stderr() }
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- stdout\n{}--- stderr\n{}", tail(&self.stdout()), tail(&self.stderr()));
        }
        if let Ok(None) = self.child.try_wait() {
            let _ = kill(Pid::from_raw(self.child.id().cast_signed()), Signal::SIGTERM);
            if poll(|| self.child.try_wait().transpose()).is_none() {
                let _ = self.child.kill().and_then(|()| self.child.wait());
            }
        }
    }
}

/// A daemon logs a line for each call, and a benchmark makes thousands.
fn tail(log: &str) -> &str {
    &log[log.ceil_char_boundary(log.len().saturating_sub(8000))..]
}

/// A live process as `/proc` showed it. The start time tells it from a later owner of its pid.
#[derive(Clone, Debug)]
pub struct Process {
    pid: i32,
    parent: i32,
    started: u64,
    program: String,
}

impl Process {
    fn at(dir: &Path) -> Option<Self> {
        let stat = fs::read_to_string(dir.join("stat")).ok()?;
        let (head, tail) = stat.rsplit_once(") ")?;
        let (pid, program) = head.split_once(" (")?;
        let fields: Vec<_> = tail.split(' ').collect();
        let (pid, parent, started) = (pid.parse().ok()?, fields[1].parse().ok()?, fields[19].parse().ok()?);
        (fields[0] != "Z").then(|| Self { pid, parent, started, program: program.into() })
    }

    pub fn pid(&self) -> i32 {
        self.pid
    }

    /// The kernel keeps only the first 15 bytes of a program's name.
    pub fn runs(&self, program: &str) -> bool {
        self.program == program[..program.len().min(15)]
    }

    pub fn is_alive(&self) -> bool {
        Self::at(Path::new(&format!("/proc/{}", self.pid))).is_some_and(|now| now.started == self.started)
    }

    pub fn children(&self) -> Vec<Self> {
        entries(Path::new("/proc")).iter().filter_map(|dir| Self::at(dir)).filter(|p| p.parent == self.pid).collect()
    }

    pub fn descendants(&self) -> Vec<Self> {
        self.children().into_iter().flat_map(|child| child.descendants().into_iter().chain([child])).collect()
    }

    /// A field of `/proc/PID/status`, such as `VmRSS`.
    pub fn status(&self, field: &str) -> String {
        let status = fs::read_to_string(format!("/proc/{}/status", self.pid)).unwrap();
        status.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':')).unwrap().trim().into()
    }

    /// One of its sizes in `/proc/PID/status`.
    pub fn kibibytes(&self, field: &str) -> u64 {
        self.status(field).trim_end_matches(" kB").parse().unwrap()
    }

    pub fn signal(&self, signal: Signal) {
        assert!(self.is_alive(), "{self:?} has already ended");
        kill(Pid::from_raw(self.pid), signal).unwrap();
    }
}
