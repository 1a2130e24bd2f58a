//! The two daemons' memory with many streams open.

use std::io::{BufRead, BufReader};

use capitoline_tests::harness::providers::api;
use capitoline_tests::harness::{Site, chat, merged};
use serde_json::json;

use crate::idle_memory::daemons;

const STREAMS: usize = 500;

pub fn run() {
    let gateway =
        Site::with(&api::PROVIDER).configure_provider(api::PROVIDER.name, json!({"concurrency": STREAMS})).up();
    let request = merged(chat(api::PROVIDER.model, "[[say:one two]][[hold:1]]"), json!({"stream": true}));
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
