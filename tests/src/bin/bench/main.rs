//! `bench [NAME…]` measures the gateway beside what it is compared with, in one run. It judges nothing.

#![allow(clippy::unwrap_used, reason = "a panic is how a measurement fails")]

mod busy_memory;
mod console;
mod council;
mod direct;
mod first_token;
mod idle_memory;
mod jobs;
mod overhead;
mod race;
mod throughput;
mod tools;
mod wire;

use std::process::ExitCode;

const BENCHMARKS: &[(&str, fn())] = &[
    ("first-token", first_token::run),
    ("tools", tools::run),
    ("overhead", overhead::run),
    ("throughput", throughput::run),
    ("idle-memory", idle_memory::run),
    ("council", council::run),
    ("jobs", jobs::run),
    ("console", console::run),
    ("busy-memory", busy_memory::run),
];

fn main() -> ExitCode {
    let chosen: Vec<_> = std::env::args().skip(1).collect();
    let names: Vec<_> = BENCHMARKS.iter().map(|(name, _)| *name).collect();
    if let Some(unknown) = chosen.iter().find(|name| !names.contains(&name.as_str())) {
        eprintln!("no benchmark is called {unknown}; there are: {}", names.join(", "));
        return ExitCode::FAILURE;
    }
    println!("{}", machine());
    for (name, run) in BENCHMARKS.iter().filter(|(name, _)| chosen.is_empty() || chosen.iter().any(|it| it == name)) {
        println!("\n== {name}");
        run();
    }
    ExitCode::SUCCESS
}

fn machine() -> String {
    let read = |path| std::fs::read_to_string(path).unwrap();
    let cpuinfo = read("/proc/cpuinfo");
    let cpu = cpuinfo.lines().find_map(|line| line.strip_prefix("model name\t: ")).unwrap_or(std::env::consts::ARCH);
    let cores = std::thread::available_parallelism().unwrap();
    let (kernel, load) = (read("/proc/sys/kernel/osrelease"), read("/proc/loadavg"));
    format!("{cpu}, {cores} cores, Linux {}, load {}", kernel.trim(), load.split(' ').next().unwrap())
}
