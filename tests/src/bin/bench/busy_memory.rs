//! The two daemons' memory with no stream open, with some, and with ten times as many.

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
    let mut open = Vec::new();
    for streams in [0, STREAMS / 10, STREAMS] {
        let more: Vec<_> = (open.len()..streams).map(|_| gateway.owner.dial(&request)).collect();
        for connection in &more {
            assert!(BufReader::new(connection).lines().any(|line| line.unwrap().contains("one ")));
        }
        open.extend(more);
        let [frontend, runner] = daemons(&gateway, "VmRSS");
        let together = frontend + runner;
        println!(
            "  {streams:>3} open streams: frontend {frontend:.1} MB, runner {runner:.1} MB, together {together:.1} MB"
        );
    }
}
