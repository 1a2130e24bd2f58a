//! The state of the process itself.

use std::{fs::DirBuilder, os::unix::fs::DirBuilderExt, path::Path};

use caps::CapSet;
use nix::sys::{
    prctl,
    resource::{Resource, getrlimit, setrlimit},
    signal::Signal,
    stat::{Mode, umask},
};
use tokio::signal::unix::{SignalKind, signal};

use crate::{Context, Fault};

/// What each daemon does first.
pub fn become_daemon(stop_with_parent: bool) -> Result<(), Fault> {
    if stop_with_parent {
        prctl::set_pdeathsig(Signal::SIGTERM).cannot("follow the parent")?;
    }
    if !caps::read(None, CapSet::Permitted).cannot("read the capabilities")?.is_empty() {
        return Err(Fault("refusing to run with capabilities: start as an ordinary user, or with `capctl up`".into()));
    }
    prctl::set_no_new_privs().cannot("give up new privileges")?;
    // Keeps other processes of the same user out of this one's memory and environment.
    prctl::set_dumpable(false).cannot("turn off core dumps")?;
    umask(Mode::from_bits_truncate(0o077));
    // Every open stream holds descriptors, and the usual soft limit is 1,024.
    let (_, hard) = getrlimit(Resource::RLIMIT_NOFILE).cannot("read the descriptor limit")?;
    setrlimit(Resource::RLIMIT_NOFILE, hard.min(65_536), hard).cannot("raise the descriptor limit")
}

/// Gives up every capability, for this process and all that it starts. Call it before any thread exists.
pub fn drop_capabilities() -> Result<(), Fault> {
    // Root regains the bounding set at each exec, so that goes first, while the right to change it is still held.
    let may_bound = caps::has_cap(None, CapSet::Effective, caps::Capability::CAP_SETPCAP).unwrap_or(false);
    let bounding = may_bound.then_some(CapSet::Bounding);
    for set in bounding.into_iter().chain([CapSet::Ambient, CapSet::Inheritable, CapSet::Effective, CapSet::Permitted])
    {
        caps::clear(None, set).cannot("drop the capabilities")?;
    }
    prctl::set_no_new_privs().cannot("give up new privileges")
}

/// Creates a directory, and any missing above it, for this user alone.
pub fn create_private_dir(path: &Path) -> Result<(), Fault> {
    DirBuilder::new().recursive(true).mode(0o700).create(path).cannot(format_args!("create {}", path.display()))
}

/// Resolves at the next SIGINT or SIGTERM. The handlers are in place on return.
pub fn stop_signal() -> Result<impl Future<Output = ()>, Fault> {
    let listen = |kind| signal(kind).cannot("handle signals");
    let (mut interrupt, mut terminate) = (listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}
