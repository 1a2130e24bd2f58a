//! Whether the configured processes fit the memory.

use capitoline_host::cgroup;

use crate::Host;

pub fn report(host: &Host) {
    match &host.cgroups {
        Some(tree) if tree.caps_memory => tracing::info!("each call gets a cgroup, with a memory cap"),
        Some(_) => tracing::warn!("each call gets a cgroup, but no memory cap: that controller is not delegated here"),
        None => tracing::info!("calls get no memory cap: no cgroup is delegated to the runner"),
    }
    let (needed, Some(available)) = (host.config.memory_needed_mb(), cgroup::memory_mb()) else { return };
    if needed <= available {
        tracing::info!("memory: all slots and spares need {needed} MB, which fits the {available} MB here");
    } else {
        tracing::warn!(
            "memory: all slots and spares need {needed} MB, which does not fit the {available} MB here; \
             lower a provider's concurrency or spares, or disable one that you do not use"
        );
    }
}
