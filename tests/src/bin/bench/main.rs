//! `bench [NAME…]` measures the gateway beside what it is compared with, in one run. It judges nothing.

#![allow(clippy::unwrap_used, reason = "a panic is how a measurement fails")]

mod busy_memory;
mod council;
mod deliberations;
mod direct;
mod first_token;
mod idle_memory;
mod images;
mod interfaces;
mod jobs;
mod large_requests;
mod operations;
mod overhead;
mod program;
mod question;
mod race;
mod store;
mod tables;
mod throughput;
mod tools;
mod wire;

use std::error::Error;
use std::process::ExitCode;

const BENCHMARKS: &[(&str, fn())] = &[
    ("first-token", first_token::run),
    ("busy-cores", first_token::with_busy_cores),
    ("back-to-back", first_token::back_to_back),
    ("tools", tools::run),
    ("overhead", overhead::run),
    ("interfaces", interfaces::run),
    ("deliberations", deliberations::run),
    ("images", images::run),
    ("operations", operations::run),
    ("throughput", throughput::run),
    ("idle-memory", idle_memory::run),
    ("council", council::run),
    ("jobs", jobs::run),
    ("console", operations::console),
    ("busy-memory", busy_memory::run),
    ("growth-stores", operations::growth),
    ("growth-requests", large_requests::run),
];

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let mut arguments = std::env::args();
    // The runner's code surveys a CLI under a keeper, which is a copy of whatever program that code is part of.
    if arguments.next().is_some_and(|program| program == "capitoline-runner") {
        return capitoline_runner::main();
    }
    let chosen: Vec<_> = arguments.collect();
    let names: Vec<_> = BENCHMARKS.iter().map(|(name, _)| *name).collect();
    if let Some(unknown) = chosen.iter().find(|start| !names.iter().any(|name| name.starts_with(*start))) {
        eprintln!("no benchmark's name starts with {unknown}; there are: {}", names.join(", "));
        return Ok(ExitCode::FAILURE);
    }
    println!("{}", machine());
    let is_chosen = |name: &str| chosen.is_empty() || chosen.iter().any(|start| name.starts_with(start));
    for (name, run) in BENCHMARKS.iter().filter(|(name, _)| is_chosen(name)) {
        println!("\n== {name}");
        println!("  ({:.0?})", race::timed(run).1);
    }
    Ok(ExitCode::SUCCESS)
}

fn machine() -> String {
    let read = |path| std::fs::read_to_string(path).unwrap();
    let cpuinfo = read("/proc/cpuinfo");
    let cpu = cpuinfo.lines().find_map(|line| line.strip_prefix("model name\t: ")).unwrap_or(std::env::consts::ARCH);
    let cores = std::thread::available_parallelism().unwrap();
    let (kernel, load) = (read("/proc/sys/kernel/osrelease"), read("/proc/loadavg"));
    format!("{cpu}, {cores} cores, Linux {}, load {}", kernel.trim(), load.split(' ').next().unwrap())
}
