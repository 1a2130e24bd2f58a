//! Whether the configured processes fit the memory.

use std::path::Path;

use capitoline_config::{Config, Kind};

pub fn report(config: &Config) {
    let needed = needed_mb(config);
    let host = nix::sys::sysinfo::sysinfo().ok().map(|info| info.ram_total());
    let Some(available) = host.into_iter().chain(cgroup_limit()).min().map(|bytes| bytes >> 20) else { return };
    if needed <= available {
        tracing::info!("memory: all slots and spares need {needed} MB, which fits the {available} MB here");
    } else {
        tracing::warn!(
            "memory: all slots and spares need {needed} MB, which does not fit the {available} MB here; \
             lower a provider's concurrency or spares, or disable one that you do not use"
        );
    }
}

fn needed_mb(config: &Config) -> u64 {
    let clis = config.enabled_providers().filter(|(id, provider)| provider.kind(id) != Kind::Api);
    clis.map(|(_, cli)| (u64::from(cli.concurrency.get()) + u64::from(cli.spares)) * u64::from(cli.memory_mb)).sum()
}

/// The lowest limit on this process's cgroup or any above it.
fn cgroup_limit() -> Option<u64> {
    let groups = std::fs::read_to_string("/proc/self/cgroup").ok()?;
    let own = Path::new("/sys/fs/cgroup").join(groups.lines().find_map(|line| line.strip_prefix("0::/"))?);
    own.ancestors()
        .filter_map(|group| std::fs::read_to_string(group.join("memory.max")).ok()?.trim().parse().ok())
        .min()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_defaults_fit_8_gb_with_room_for_the_system() {
        assert!(super::needed_mb(&super::Config::layered(None, None).unwrap()) <= 7000);
    }
}
