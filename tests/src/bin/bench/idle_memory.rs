//! The resident memory of the two daemons at rest. The spare CLIs, one a provider, and their keepers are listed apart.

use std::time::Duration;

use capitoline_tests::harness::{DAEMONS, Gateway, Process, Site, chat, providers};

const CALLS: usize = 20;
const RSS: &str = "VmRSS";

pub fn run() {
    let gateway = Site::with_every_provider().up();
    println!(
        "  {:<24}{:>10}{:>10}{:>10}{:>10}{:>10}",
        "RSS in MB", "frontend", "runner", "together", "keepers", "spares"
    );
    report(&gateway, "after the start");
    for provider in providers::ALL.iter().cycle().take(CALLS) {
        gateway.owner.chat(&chat(provider.model, "hi")).ok();
    }
    report(&gateway, &format!("after {CALLS} calls"));
}

fn report(gateway: &Gateway, when: &str) {
    std::thread::sleep(Duration::from_secs(2));
    let keepers = gateway.daemon("capitoline-runner").children();
    let spares = megabytes(&keepers.iter().flat_map(Process::descendants).collect::<Vec<_>>(), RSS);
    let [frontend, runner] = daemons(gateway, RSS);
    let (together, keepers) = (frontend + runner, megabytes(&keepers, RSS));
    println!("  {when:<24}{frontend:>10.1}{runner:>10.1}{together:>10.1}{keepers:>10.1}{spares:>10.1}");
}

/// The frontend's and the runner's.
pub fn daemons(gateway: &Gateway, field: &str) -> [f64; 2] {
    DAEMONS.map(|name| megabytes(&[gateway.daemon(name)], field))
}

pub fn megabytes(processes: &[Process], field: &str) -> f64 {
    processes.iter().map(|process| process.kibibytes(field)).sum::<u64>() as f64 * 1024.0 / 1e6
}
