//! The runner's handle on a confined process.

use std::{io, num::NonZeroU32, path::PathBuf, process::Stdio, sync::Arc, time::Duration};

use capitoline_host::{
    cgroup::{Group, Tree},
    confine::Policy,
};
use futures_util::StreamExt;
use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use tokio::{
    io::AsyncWriteExt,
    process::{Child, ChildStderr, ChildStdin, ChildStdout, Command},
    sync::{OwnedSemaphorePermit, Semaphore},
};
use tokio_util::{
    bytes::{Bytes, BytesMut},
    codec::{AnyDelimiterCodec, FramedRead},
};

use super::{CallDir, Plan};
use crate::providers::Launch;

/// A line may hold a whole answer or an image.
const LONGEST_LINE: usize = 64 << 20;
const LONGEST_ERROR_LINE: usize = 4 << 20;
const STDERR_TAIL: usize = 4096;

/// Starts one program, again and again, under the same rules.
#[derive(Clone)]
pub struct Sandbox {
    pub root: PathBuf,
    pub program: PathBuf,
    /// Where a script's interpreter is, if the program is one.
    pub search_path: Option<String>,
    /// Each process may also write its own directory.
    pub policy: Policy,
    pub sigterm: bool,
    pub grace: Duration,
    /// Bounds the processes alive at once, those in their grace period included.
    pub lives: Arc<Semaphore>,
    pub cgroups: Option<Tree>,
    pub memory_max_mb: NonZeroU32,
}

impl Sandbox {
    pub async fn spawn(&self, dir: CallDir, launch: Launch) -> io::Result<Process> {
        let life = self.lives.clone().acquire_owned().await.map_err(io::Error::other)?;
        dir.furnish(&launch)?;
        let mut policy = self.policy.clone();
        policy.write.push(dir.path().into());
        let (program, sigterm, grace) = (self.program.clone(), self.sigterm, self.grace);
        let args = launch.args.iter().map(|arg| arg.to_string_lossy().into_owned()).collect();
        let runner = Pid::this().as_raw();
        let group = self.cgroups.as_ref().zip(dir.path().file_name());
        let group = group.map(|(tree, name)| tree.add(name, self.memory_max_mb)).transpose()?;
        let cgroup = group.as_ref().map(|group| group.path().into());
        let plan = Plan { runner, program, args, dir: dir.path().into(), cgroup, policy, sigterm, grace };
        // This path still leads to the running binary after an upgrade has replaced its file.
        let mut keeper = Command::new("/proc/self/exe")
            .arg0("capitoline-runner")
            .args(["launch", &serde_json::to_string(&plan)?])
            .env_clear()
            .envs(self.search_path.iter().map(|path| ("PATH", path)))
            .envs(launch.env)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        let lines = |longest| AnyDelimiterCodec::new_with_max_length(vec![b'\n'], Vec::new(), longest);
        Ok(Process {
            stdin: keeper.stdin.take(),
            stdout: keeper.stdout.take().map(|pipe| FramedRead::new(pipe, lines(LONGEST_LINE))),
            stderr: keeper.stderr.take().map(|pipe| FramedRead::new(pipe, lines(LONGEST_ERROR_LINE))),
            unsent: BytesMut::new(),
            closing: false,
            stderr_tail: Vec::new(),
            living: Some(Living { keeper, dir, _group: group, _life: life }),
        })
    }
}

/// Dropping it stops the process, gently, and deletes its directory.
pub struct Process {
    stdin: Option<ChildStdin>,
    stdout: Option<FramedRead<ChildStdout, AnyDelimiterCodec>>,
    stderr: Option<FramedRead<ChildStderr, AnyDelimiterCodec>>,
    unsent: BytesMut,
    closing: bool,
    stderr_tail: Vec<u8>,
    /// Taken on drop.
    living: Option<Living>,
}

struct Living {
    keeper: Child,
    dir: CallDir,
    _group: Option<Group>,
    _life: OwnedSemaphorePermit,
}

impl Living {
    fn signal(&self, signal: Signal) {
        if let Some(keeper) = self.keeper.id() {
            _ = kill(Pid::from_raw(keeper as i32), signal);
        }
    }
}

pub enum Heard {
    Stdout(Bytes),
    Stderr(Bytes),
    /// A line that is too long.
    Flood,
    Exit {
        success: bool,
    },
}

impl Process {
    /// Queues bytes for stdin. They go out during [`Self::listen`], so that neither side waits on a full pipe,
    /// and together, so that the process wakes once.
    pub fn send(&mut self, bytes: Vec<u8>) {
        self.unsent.unsplit(Bytes::from(bytes).into());
    }

    /// Once all that is queued has gone out.
    pub fn close_stdin(&mut self) {
        self.closing = true;
    }

    /// Tells the keeper that the grace is over.
    pub fn kill(&self) {
        self.living.iter().for_each(|living| living.signal(Signal::SIGALRM));
    }

    pub fn dir(&self) -> io::Result<&CallDir> {
        self.living.as_ref().map(|living| &living.dir).ok_or(io::ErrorKind::NotFound.into())
    }

    pub fn is_alive(&mut self) -> bool {
        self.living.as_mut().is_some_and(|living| matches!(living.keeper.try_wait(), Ok(None)))
    }

    /// May quote whatever the process was sent.
    pub fn stderr_tail(&self) -> String {
        String::from_utf8_lossy(&self.stderr_tail).into_owned()
    }

    /// The next thing that the process does. Cancel safe.
    pub async fn listen(&mut self) -> Heard {
        loop {
            if self.closing && self.unsent.is_empty() {
                self.stdin = None;
            }
            let (stdin, stdout, stderr) = (self.stdin.as_mut(), self.stdout.as_mut(), self.stderr.as_mut());
            let unsent = Some(&mut self.unsent).filter(|unsent| !unsent.is_empty() && stdout.is_some());
            tokio::select! {
                biased;
                Some(written) = async { Some(stdin?.write_buf(unsent?).await) } => match written {
                    // It has stopped reading. What it printed, or its exit, will say why.
                    Err(_) => self.stdin = None,
                    // A large request's memory is not held for the length of its answer.
                    Ok(_) if self.unsent.is_empty() => self.unsent = BytesMut::new(),
                    Ok(_) => {}
                },
                Some(line) = async { Some(stdout?.next().await) } => match line {
                    Some(line) => return line.map_or(Heard::Flood, Heard::Stdout),
                    None => self.stdout = None,
                },
                Some(line) = async { Some(stderr?.next().await) } => match line {
                    Some(line) => return line.map_or(Heard::Flood, |line| self.remember(line)),
                    None => self.stderr = None,
                },
                else => return self.exit().await,
            }
        }
    }

    fn remember(&mut self, line: Bytes) -> Heard {
        self.stderr_tail.extend(line[line.len().saturating_sub(STDERR_TAIL)..].iter().chain(b"\n"));
        self.stderr_tail.drain(..self.stderr_tail.len().saturating_sub(STDERR_TAIL));
        Heard::Stderr(line)
    }

    async fn exit(&mut self) -> Heard {
        let Some(living) = &mut self.living else { return Heard::Exit { success: false } };
        Heard::Exit { success: living.keeper.wait().await.is_ok_and(|status| status.success()) }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.stdin = None;
        let Some(mut living) = self.living.take() else { return };
        living.signal(Signal::SIGTERM);
        tokio::spawn(async move {
            // The directory must outlast the CLI: a token being saved may lead through it.
            _ = living.keeper.wait().await;
            drop(living);
        });
    }
}
