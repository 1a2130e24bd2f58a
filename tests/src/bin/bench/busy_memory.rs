//! The two daemons' memory with many streams open, and their time and peak memory for large requests.

use std::io::{BufRead, BufReader};

use capitoline_tests::harness::providers::{api, claude};
use capitoline_tests::harness::{Client, Gateway, Provider, Site, chat};
use serde_json::json;

use crate::idle_memory::megabytes;
use crate::overhead::{CHAT, STAND_IN_CHAT, streamed};
use crate::wire::Wire;

const STREAMS: usize = 500;

pub fn run() {
    streams();
    println!("  {:<28}{:>10}{:>12}{:>16}{:>14}", "one request", "ms", "direct ms", "frontend +MB", "runner +MB");
    for size in [2, 20] {
        large(&api::PROVIDER, size);
    }
    large(&claude::PROVIDER, 2);
}

fn daemons(gateway: &Gateway, field: &str) -> [f64; 2] {
    ["capitoline-frontend", "capitoline-runner"].map(|name| megabytes(&[gateway.daemon(name)], field))
}

fn streams() {
    let gateway =
        Site::with(&api::PROVIDER).configure_provider(api::PROVIDER.name, json!({"concurrency": STREAMS})).up();
    let request = streamed(&chat(api::PROVIDER.model, "[[say:one two]][[hold:1]]"));
    let open: Vec<_> = (0..STREAMS).map(|_| gateway.owner.dial(&request)).collect();
    for connection in &open {
        assert!(BufReader::new(connection).lines().any(|line| line.unwrap().contains("one ")));
    }
    let [frontend, runner] = daemons(&gateway, "VmRSS");
    println!(
        "  {STREAMS} open streams: frontend {frontend:.1} MB, runner {runner:.1} MB, together {:.1} MB",
        frontend + runner
    );
}

/// The growth is of each daemon's peak.
fn large(provider: &Provider, size_mb: usize) {
    let gateway = Site::with(provider).up();
    gateway.owner.chat(&chat(provider.model, "hi")).ok();
    let text: String = (0..size_mb * 100_000).map(|n| format!("{n:08}.\n")).collect();
    let (before, body) = (daemons(&gateway, "VmHWM"), streamed(&chat(provider.model, &text)));
    let median_ms = |client: &Client, path| {
        let mut wire = Wire::new(client, path, Some(&body));
        let mut times =
            [(); 5].map(|()| (wire.time("[DONE]"), std::thread::sleep(std::time::Duration::from_millis(500))).0);
        times.sort();
        times[2].as_secs_f64() * 1000.0
    };
    let (through, direct) =
        (median_ms(&gateway.owner, CHAT), median_ms(&Client::new(&gateway.vendor.url()), STAND_IN_CHAT));
    let (after, what) = (daemons(&gateway, "VmHWM"), format!("{size_mb} MB to {}", provider.model));
    println!("  {what:<28}{through:>10.1}{direct:>12.1}{:>16.1}{:>14.1}", after[0] - before[0], after[1] - before[1]);
}
