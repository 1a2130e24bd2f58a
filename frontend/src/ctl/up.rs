//! `capctl up`: does for the two daemons what systemd would. It holds their sockets, so a restart refuses no one.

use std::{
    os::{
        fd::OwnedFd,
        unix::{net::UnixStream, process::CommandExt},
    },
    time::{Duration, Instant},
};

use capitoline_config::Layout;
use capitoline_host::{Context, confine::CA_VARIABLES, process, sockets};
use command_fds::{CommandFdExt, FdMapping};
use nix::{
    sys::{
        signal::{Signal, kill},
        wait::{WaitPidFlag, WaitStatus, wait, waitpid},
    },
    unistd::Pid,
};
use tokio::signal::unix::{SignalKind, signal};

use super::{Client, Outcome, client::runtime, greeting, programs};

/// A daemon that keeps dying is started at most this often.
const RESTART_EVERY: Duration = Duration::from_secs(1);
const MOST_FAILURES: u32 = 5;
/// Left alone, glibc raises both thresholds to the largest block that it has freed, and one large request leaves its
/// copies in each thread's heap for good. The units set the same.
const HEAP: &str = "glibc.malloc.mmap_threshold=524288:glibc.malloc.trim_threshold=2097152";
/// Where systemd's protocol puts the first socket.
const FIRST_SOCKET: i32 = 3;

pub fn run(layout: &Layout, open: bool) -> Outcome {
    if layout.is_system() {
        return Err("that directory is the installed package's: run `systemctl start capitoline-frontend`".into());
    }
    process::drop_capabilities()?;
    let config = layout.config()?;
    process::create_private_dir(layout.root())?;
    let admin = sockets::bind_unix(&layout.admin_socket())?;
    let runner = sockets::bind_unix(&layout.runner_socket())?;
    let (runner_end, frontend_end) = UnixStream::pair()?;
    let public = sockets::bind_tcp((config.server.host, config.server.port).into())?;
    let address = public.local_addr()?;
    // The keepers of a runner that dies become ours, so the end can wait for them.
    nix::sys::prctl::set_child_subreaper(true)?;

    let mut daemons = [
        Daemon::new("capitoline-runner", &[], runner_end, vec![runner.into()]),
        Daemon::new(
            "capitoline-frontend",
            if open { &["--open"] } else { &[] },
            frontend_end,
            vec![public.into(), admin.into()],
        ),
    ];
    let client = Client::new(layout)?;
    let greeting = greeting::greet(&client, layout, address);
    let outcome = runtime()?.block_on(async {
        let outcome = supervise(&mut daemons, layout, greeting).await;
        stop(&mut daemons).await.and(outcome)
    });
    drop(daemons);
    while wait() != Err(nix::Error::ECHILD) {}
    outcome
}

async fn supervise(daemons: &mut [Daemon], layout: &Layout, greeting: impl Future<Output = Outcome>) -> Outcome {
    let (stop, mut deaths) = (process::stop_signal()?, signal(SignalKind::child())?);
    tokio::pin!(stop, greeting);
    let mut greeted = false;
    loop {
        for daemon in daemons.iter_mut().filter(|daemon| daemon.pid.is_none() && daemon.next_start <= Instant::now()) {
            daemon.start(layout)?;
        }
        let next_start = daemons.iter().filter(|daemon| daemon.pid.is_none()).map(|daemon| daemon.next_start).min();
        tokio::select! {
            biased;
            () = &mut stop => return Ok(()),
            _ = deaths.recv() => reap(daemons).into_iter().try_for_each(|index| daemons[index].mourn(greeted))?,
            result = &mut greeting, if !greeted => greeted = result.map(|()| true)?,
            () = tokio::time::sleep_until(next_start.unwrap_or_else(Instant::now).into()), if next_start.is_some() => {}
        }
    }
}

/// The frontend goes first, so that the calls that it drains still have a runner. Another Ctrl-C ends the wait.
async fn stop(daemons: &mut [Daemon]) -> Outcome {
    let (impatience, mut deaths) = (process::stop_signal()?, signal(SignalKind::child())?);
    let patiently = async {
        for index in (0..daemons.len()).rev() {
            daemons[index].signal(Signal::SIGTERM);
            reap(daemons);
            while daemons[index].pid.is_some() {
                deaths.recv().await;
                reap(daemons);
            }
        }
    };
    tokio::select! {
        () = patiently => {}
        () = impatience => daemons.iter().for_each(|daemon| daemon.signal(Signal::SIGKILL)),
    }
    Ok(())
}

/// The daemons that have ended since the last look, by their place in `daemons`.
fn reap(daemons: &mut [Daemon]) -> Vec<usize> {
    let ended =
        std::iter::from_fn(|| waitpid(None, Some(WaitPidFlag::WNOHANG)).ok().filter(|status| status.pid().is_some()));
    let ours = ended.filter_map(|status| {
        let (index, daemon) = daemons.iter_mut().enumerate().find(|(_, daemon)| daemon.pid == status.pid())?;
        daemon.pid = None;
        daemon.failures = if matches!(status, WaitStatus::Exited(_, 1)) { daemon.failures + 1 } else { 0 };
        Some(index)
    });
    ours.collect()
}

struct Daemon {
    name: &'static str,
    args: &'static [&'static str],
    /// Its end of the [line](capitoline_host::link) to the other daemon.
    line: OwnedFd,
    sockets: Vec<OwnedFd>,
    pid: Option<Pid>,
    next_start: Instant,
    /// Times in a row that it has ended with an error of its own.
    failures: u32,
}

impl Daemon {
    fn new(name: &'static str, args: &'static [&'static str], line: UnixStream, sockets: Vec<OwnedFd>) -> Self {
        Self { name, args, line: line.into(), sockets, pid: None, next_start: Instant::now(), failures: 0 }
    }

    fn signal(&self, signal: Signal) {
        self.pid.into_iter().for_each(|pid| _ = kill(pid, signal));
    }

    /// While its sockets are held, clients of a daemon that cannot start would wait for ever.
    fn mourn(&self, has_worked: bool) -> Outcome {
        if self.failures >= if has_worked { MOST_FAILURES } else { 1 } {
            return Err(format!("{} could not start", self.name).into());
        }
        eprintln!("capctl: {} has stopped; starting it again", self.name);
        Ok(())
    }

    fn start(&mut self, layout: &Layout) -> Outcome {
        let mappings = (FIRST_SOCKET..).zip(&self.sockets);
        let mappings = mappings.map(|(child_fd, socket)| Ok(FdMapping { parent_fd: socket.try_clone()?, child_fd }));
        let variables = std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(|name| self.needs(name)));
        let child = programs::daemon(self.name, layout)?
            .arg("--up")
            .args(self.args)
            .env_clear()
            .envs(variables)
            .env("GLIBC_TUNABLES", HEAP)
            .env("LISTEN_FDS", self.sockets.len().to_string())
            .fd_mappings(mappings.collect::<std::io::Result<_>>()?)?
            .stdin(self.line.try_clone()?)
            // Ctrl-C reaches `up` alone, which stops the two in order.
            .process_group(0)
            .spawn()
            .cannot(format_args!("run {}, which belongs beside capctl", self.name))?;
        (self.pid, self.next_start) = (Some(Pid::from_raw(child.id() as i32)), Instant::now() + RESTART_EVERY);
        Ok(())
    }

    /// A shell often holds vendors' keys, which neither daemon should see.
    fn needs(&self, variable: &str) -> bool {
        ["PATH", "HOME", "RUST_BACKTRACE"].contains(&variable)
            || CA_VARIABLES.contains(&variable)
            || variable.starts_with("CAPITOLINE_")
            || (["COUNCIL_", "MAX_"].iter().any(|prefix| variable.starts_with(prefix))
                && self.name == "capitoline-frontend")
    }
}
