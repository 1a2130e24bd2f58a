//! The machine: its kernel, its disk, its memory and its file modes.

use std::{
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use capitoline_config::{Config, Layout};
use capitoline_host::{cgroup, confine};

use super::Finding;

const DISK_LOW_MB: u64 = 1024;
const DISK_FULL_MB: u64 = 64;

pub fn kernel() -> Vec<Finding> {
    if let Err(missing) = confine::require_landlock() {
        return vec![Finding::fail("kernel", "no CLI can be confined, so none is run", missing)];
    }
    let gaps = confine::gaps().map(|(act, linux)| {
        Finding::warn("kernel", format!("a confined CLI can still {act}"), format!("boot Linux {linux} or later"))
    });
    [Finding::ok("kernel", "Landlock confines each CLI")].into_iter().chain(gaps).collect()
}

pub fn disk(database: &Path) -> Option<Finding> {
    let (place, space) =
        database.ancestors().skip(1).find_map(|dir| Some((dir, nix::sys::statvfs::statvfs(dir).ok()?)))?;
    let free = (space.blocks_available() * space.fragment_size()) >> 20;
    let (detail, cure) = (format!("{free} MB free at {}", place.display()), "free some space there");
    Some(match free {
        ..DISK_FULL_MB => Finding::fail("disk", detail, cure),
        DISK_FULL_MB..DISK_LOW_MB => Finding::warn("disk", detail, cure),
        _ => Finding::ok("disk", detail),
    })
}

pub fn memory(config: &Config) -> Option<Finding> {
    let (needed, available) = (config.memory_needed_mb(), cgroup::memory_mb()?);
    let detail = format!("all slots and spares need {needed} MB of the {available} MB here");
    Some(if needed <= available {
        Finding::ok("memory", detail)
    } else {
        Finding::warn("memory", detail, "lower a provider's concurrency or spares, or disable one that you do not use")
    })
}

/// Under `capctl up`, the modes of these folders are all that keeps the host's other users out.
pub fn one_user(layout: &Layout) -> Vec<Finding> {
    let users = Finding::ok("users", "both daemons run as one user, and Landlock keeps the frontend from the logins");
    let dirs = layout.homes().into_iter().chain([layout.sockets()]);
    [users, closed(dirs.map(|dir| (dir, 0o700)), "chmod")].into()
}

/// Whether each path grants no more than its mode.
pub fn closed(paths: impl Iterator<Item = (PathBuf, u32)>, chmod: &str) -> Finding {
    let open = paths.filter(|(path, mode)| path.metadata().is_ok_and(|found| found.mode() & 0o777 & !mode != 0));
    let cures: Vec<String> = open.map(|(path, mode)| format!("{chmod} {mode:o} {}", path.display())).collect();
    if cures.is_empty() {
        return Finding::ok("permissions", "the state and the sockets are closed to other users");
    }
    Finding::fail("permissions", "other users can reach the state or a socket", cures.join("; "))
}
