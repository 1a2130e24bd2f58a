//! Control groups: this process's own, and one for each call below it.

use std::{
    ffi::OsStr,
    fs, io,
    num::NonZeroU32,
    path::{Path, PathBuf},
};

use crate::{Context, Fault, alert};

/// The second is the place on a host that also mounts the older hierarchies.
const MOUNTS: [&str; 2] = ["/sys/fs/cgroup", "/sys/fs/cgroup/unified"];

fn own() -> Option<PathBuf> {
    let groups = fs::read_to_string("/proc/self/cgroup").ok()?;
    let mount = MOUNTS.into_iter().map(Path::new).find(|mount| mount.join("cgroup.controllers").exists())?;
    Some(mount.join(groups.lines().find_map(|line| line.strip_prefix("0::/"))?))
}

/// The host's memory, or the lowest limit on this process's group or any above it.
pub fn memory_mb() -> Option<u64> {
    let limit = |group: &Path| fs::read_to_string(group.join("memory.max")).ok()?.trim().parse().ok();
    let host = nix::sys::sysinfo::sysinfo().ok().map(|info| info.ram_total());
    own().iter().flat_map(|own| own.ancestors()).filter_map(limit).chain(host).min().map(|bytes| bytes >> 20)
}

/// A group that is this process's to divide.
#[derive(Clone)]
pub struct Tree {
    path: PathBuf,
    pub caps_memory: bool,
}

impl Tree {
    /// Takes this process's group, if it is alone there and may write to it, as under systemd's `Delegate=`.
    pub fn take() -> Option<Self> {
        let alone = |group: &PathBuf| {
            fs::read_to_string(group.join("cgroup.procs")).is_ok_and(|pids| pids == format!("{}\n", std::process::id()))
        };
        let path = own().filter(alone)?;
        // A group that holds a process cannot hand a controller down.
        let leaf = path.join("daemon");
        fs::create_dir_all(&leaf).ok()?;
        join(&leaf).ok()?;
        let caps_memory = fs::write(path.join("cgroup.subtree_control"), "+memory").is_ok();
        Some(Self { path, caps_memory })
    }

    pub fn add(&self, name: &OsStr, memory_max_mb: NonZeroU32) -> io::Result<Group> {
        let path = self.path.join(name);
        fs::create_dir(&path)?;
        let group = Group(path);
        if self.caps_memory {
            fs::write(group.0.join("memory.max"), format!("{memory_max_mb}M"))?;
            fs::write(group.0.join("memory.oom.group"), "1")?;
            // Swap would let it pass the cap. A kernel that counts no swap has no such file.
            _ = fs::write(group.0.join("memory.swap.max"), "0");
        }
        Ok(group)
    }
}

/// One call's group. Drop it once its processes have ended.
pub struct Group(PathBuf);

impl Group {
    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        let events = fs::read_to_string(self.0.join("memory.events")).unwrap_or_default();
        if events.lines().any(|line| line.strip_prefix("oom_kill ").is_some_and(|count| count != "0")) {
            tracing::warn!(
                message_id = alert::OUT_OF_MEMORY,
                "a CLI was killed: it passed its provider's memory_max_mb, or the host ran out of memory"
            );
        }
        if let Err(error) = fs::remove_dir(&self.0) {
            tracing::warn!("cannot delete {}: {error}", self.0.display());
        }
    }
}

/// Moves the calling process.
pub fn join(group: &Path) -> Result<(), Fault> {
    fs::write(group.join("cgroup.procs"), "0").cannot(format_args!("join {}", group.display()))
}

/// Kills every process in the group, whatever it has done to get away. It needs Linux 5.14.
pub fn kill(group: &Path) -> io::Result<()> {
    fs::write(group.join("cgroup.kill"), "1")
}
