//! From the keeper to the confined CLI.
#![allow(unsafe_code)]

use std::{
    io,
    os::unix::process::CommandExt,
    path::Path,
    process::{Child, Command},
};

use capitoline_host::{Context, Fault, cgroup, confine::Policy};
use nix::sys::{
    prctl,
    resource::{Resource, setrlimit},
    signal::{SigSet, Signal},
};

use super::Plan;
use crate::providers::Launch;

/// Starts the CLI as the leader of a new process group. The caller must have no other thread.
pub fn spawn(plan: &Plan) -> io::Result<Child> {
    let mut command = Command::new(&plan.program);
    command.args(&plan.args).current_dir(plan.dir.join(Launch::WORK)).process_group(0);
    let (policy, group) = (plan.policy.clone(), plan.cgroup.clone());
    let before_exec = move || {
        confine(&policy, group.as_deref()).map_err(|fault| {
            eprintln!("{fault}");
            io::Error::from_raw_os_error(libc::EPERM)
        })
    };
    // SAFETY: the keeper has one thread here, so no lock is held across the fork and the child may allocate.
    unsafe { command.pre_exec(before_exec) }.spawn()
}

fn confine(policy: &Policy, group: Option<&Path>) -> Result<(), Fault> {
    group.map(cgroup::join).transpose()?;
    SigSet::all().thread_unblock().cannot("unblock signals")?;
    prctl::set_pdeathsig(Signal::SIGTERM).cannot("follow the keeper")?;
    // A core file would hold the login and the prompt.
    setrlimit(Resource::RLIMIT_CORE, 0, 0).cannot("turn off core dumps")?;
    close_inherited_descriptors().cannot("close inherited descriptors")?;
    policy.enforce()
}

/// Landlock does not revoke what is already open.
fn close_inherited_descriptors() -> io::Result<()> {
    // SAFETY: the call takes three integers, and only marks descriptors to be closed by the exec that follows.
    let result = unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) };
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}
