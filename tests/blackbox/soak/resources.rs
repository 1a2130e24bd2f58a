//! What the gateway holds of the machine while no call is under way.

use std::fs;
use std::path::Path;

use super::*;

/// SQLite's caches fill, and the allocator keeps some of what the largest answers took.
const KEPT_KB: u64 = 16 << 10;

/// What is in pairs is the frontend's and the runner's.
#[derive(Debug, PartialEq)]
pub struct Resources {
    processes: usize,
    directories: usize,
    descriptors: [usize; 2],
    private_kb: [u64; 2],
}

impl Resources {
    /// Once each CLI has its one spare, and nothing more changes.
    pub(super) fn at_rest(soak: &Soak) -> Self {
        soak.wait_for_answers();
        let clis = &soak.providers[1..];
        clis.iter().for_each(|provider| drop(soak.gateway.wait_for_provider(provider.name, "spares", 1)));
        wait_for("only the spares to be left", || {
            let now = Self::now(&soak.gateway);
            (now.directories == clis.len() && now == Self::now(&soak.gateway)).then_some(now)
        })
    }

    pub(super) fn back_to(before: &Self, soak: &Soak) -> Self {
        let mut now = Self::at_rest(soak);
        let deadline = std::time::Instant::now() + PATIENCE;
        while !now.is_within(before) {
            assert!(std::time::Instant::now() < deadline, "it began with {before:?}, and holds {now:?}");
            now = Self::now(&soak.gateway);
        }
        now
    }

    fn is_within(&self, before: &Self) -> bool {
        let daemon = |at: usize| {
            self.descriptors[at] <= before.descriptors[at] && self.private_kb[at] <= before.private_kb[at] + KEPT_KB
        };
        self.processes <= before.processes && self.directories <= before.directories && daemon(0) && daemon(1)
    }

    /// What outlives its parent becomes a child of `up`, so it is counted.
    fn now(gateway: &Gateway) -> Self {
        let daemons = DAEMONS.map(|name| gateway.daemon(name));
        Self {
            processes: processes(&gateway.up.process()),
            directories: gateway.call_directories().len(),
            descriptors: daemons.each_ref().map(|daemon| descriptors(daemon, gateway.vendor.port())),
            private_kb: daemons.each_ref().map(|daemon| daemon.kibibytes("RssAnon")),
        }
    }
}

/// With those that have died, and that nobody has reaped.
fn processes(root: &Process) -> usize {
    let alive = root.descendants();
    let marks: Vec<_> = alive.iter().chain([root]).map(|parent| format!(") Z {} ", parent.pid())).collect();
    let states = paths::entries(Path::new("/proc")).into_iter().flat_map(|dir| fs::read_to_string(dir.join("stat")));
    alive.len() + states.filter(|state| marks.iter().any(|mark| state.contains(mark))).count()
}

/// Less its live connections to the vendor, which are kept for the next call. Only root may look at a daemon that is not
/// dumpable; to others this counts none.
fn descriptors(daemon: &Process, vendor_port: u16) -> usize {
    let (table, established) = (fs::read_to_string("/proc/net/tcp").unwrap(), format!(":{vendor_port:04X} 01 "));
    let inodes = table.lines().filter(|line| line.contains(&established)).filter_map(|it| it.split_whitespace().nth(9));
    let kept: Vec<_> = inodes.map(|inode| format!("socket:[{inode}]")).collect();
    let open = paths::entries(Path::new(&format!("/proc/{}/fd", daemon.pid()))).into_iter().flat_map(fs::read_link);
    open.filter(|target| !kept.iter().any(|socket| target == Path::new(socket))).count()
}
