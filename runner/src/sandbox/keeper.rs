//! The small process that outlives a CLI, and if need be the runner, to clean up.

use std::{
    fs::{self, File},
    io,
    os::unix::fs::FileTypeExt,
    process::ExitCode,
    thread,
};

use capitoline_host::{Context, Fault, cgroup};
use nix::{
    sys::{
        prctl,
        signal::{SigSet, Signal, kill, killpg},
        wait::{Id, WaitPidFlag, WaitStatus, wait, waitid},
    },
    unistd::{self, Pid},
};

use super::{Plan, dir, launcher};

/// Runs the plan, and exits as the CLI did.
pub fn keep(plan: &str) -> Result<ExitCode, Fault> {
    let signals: SigSet = [Signal::SIGTERM, Signal::SIGCHLD, Signal::SIGALRM].into_iter().collect();
    signals.thread_block().cannot("block signals")?;
    let plan: Plan = serde_json::from_str(plan).cannot("read the plan")?;
    let _held = dir::hold(&plan.dir).cannot("lock the call directory")?;
    let code = run(&plan, &signals);
    fs::remove_dir_all(&plan.dir).cannot("delete the call directory")?;
    code
}

fn run(plan: &Plan, signals: &SigSet) -> Result<ExitCode, Fault> {
    // Away from the owner's terminal, whose Ctrl-C must not reach a CLI in the middle of a token refresh.
    unistd::setsid().cannot("leave the terminal")?;
    prctl::set_name(c"cap-keeper").cannot("name the keeper")?;
    prctl::set_child_subreaper(true).cannot("adopt orphans")?;
    prctl::set_pdeathsig(Signal::SIGTERM).cannot("follow the runner")?;
    if unistd::getppid().as_raw() != plan.runner {
        return Err(Fault("the runner is gone".into()));
    }
    let outputs = [1, 2].into_iter().filter_map(read_end).collect();
    let child = launcher::spawn(plan).cannot(format_args!("run {}", plan.program.display()))?;
    let cli = Pid::from_raw(child.id() as i32);
    let ended = release_stdio().cannot("release the pipes").and_then(|()| watch(plan, cli, signals, outputs));
    // Where this fails, the process group is enough: the seccomp filter lets nothing leave it.
    _ = plan.cgroup.as_deref().map(cgroup::kill);
    // The leader is not yet reaped, so the group's id cannot have been reused.
    killpg(cli, Signal::SIGKILL).cannot("end the process group")?;
    while wait().is_ok() {}
    ended
}

/// A second reader of one of the CLI's pipes. With it, a write after the runner has gone raises no SIGPIPE.
fn read_end(descriptor: i32) -> Option<File> {
    let path = format!("/proc/self/fd/{descriptor}");
    fs::metadata(&path).ok()?.file_type().is_fifo().then(|| File::open(&path).ok())?
}

/// Leaves the CLI the only holder of its pipes' ends, so that each side sees the other close.
fn release_stdio() -> io::Result<()> {
    let null = File::options().read(true).write(true).open("/dev/null")?;
    unistd::dup2_stdin(&null)?;
    unistd::dup2_stdout(&null)?;
    Ok(unistd::dup2_stderr(&null)?)
}

/// Waits until the CLI has exited, or was asked to and has used up its grace.
fn watch(plan: &Plan, cli: Pid, signals: &SigSet, outputs: Vec<File>) -> Result<ExitCode, Fault> {
    let mut outputs = Some(outputs);
    loop {
        match signals.wait().cannot("wait for a signal")? {
            Signal::SIGTERM => outputs.take().into_iter().for_each(|outputs| stop(plan, cli, outputs)),
            Signal::SIGALRM => return Ok(ExitCode::FAILURE),
            _ => {
                let flags = WaitPidFlag::WEXITED | WaitPidFlag::WNOHANG | WaitPidFlag::WNOWAIT;
                match waitid(Id::Pid(cli), flags).cannot("wait for the CLI")? {
                    WaitStatus::Exited(_, code) => return Ok(ExitCode::from(code as u8)),
                    WaitStatus::Signaled(_, signal, _) => return Ok(ExitCode::from(128 + signal as u8)),
                    _ => {}
                }
            }
        }
    }
}

/// Asks the CLI to stop. Its stdin is already closed, since the runner has let go of it or died.
fn stop(plan: &Plan, cli: Pid, outputs: Vec<File>) {
    if plan.sigterm {
        _ = killpg(cli, Signal::SIGTERM);
    }
    for mut output in outputs {
        thread::spawn(move || io::copy(&mut output, &mut io::sink()));
    }
    let grace = plan.grace;
    thread::spawn(move || {
        thread::sleep(grace);
        kill(Pid::this(), Signal::SIGALRM)
    });
}
