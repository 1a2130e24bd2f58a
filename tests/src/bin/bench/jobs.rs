//! A large store of jobs: starting on it, exporting it, and a durable 202 beside the disk's own sync.

use std::fs::File;
use std::io::Write;
use std::time::Duration;

use capitoline_tests::harness::consult::frontend;
use reqwest::Method;
use serde_json::json;

use crate::idle_memory::megabytes;
use crate::race::{Pace, race, timed};
use crate::store::Store;
use crate::tables::{Comparison, print_table};
use crate::wire::Wire;

pub fn run() {
    let store = Store::with(Store::most());
    println!("With {}", store.describe());
    export(&store);
    accept(&store);
    drop(store.frontend);
    let mut start = || {
        let (_daemon, took) = timed(|| {
            let (daemon, client) = frontend(&store.site);
            client.job(&store.council);
            daemon
        });
        took
    };
    let [start] = race(Pace::within(2, Duration::ZERO), [&mut start]);
    print_table(&[("start, to the first job read", &start)]);
}

fn export(store: &Store) {
    let peak = || megabytes(&[store.frontend.process()], "VmHWM");
    let before = peak();
    let (size, took) = timed(|| {
        let mut response = store.member.request(Method::GET, "/v1/export").send().unwrap().error_for_status().unwrap();
        std::io::copy(&mut response, &mut std::io::sink()).unwrap() as f64 / 1e6
    });
    let speed = size / took.as_secs_f64();
    println!("  export: {size:.0} MB at {speed:.0} MB/s; peak memory {before:.1} MB before, {:.1} MB after", peak());
}

/// The jobs are held at the vendor, so that their own writes do not share the disk.
fn accept(store: &Store) {
    let mut consult = Wire::post(&store.member, "/v1/consult", &json!({"prompt": "[[hold:0]]"})).expecting("queued");
    let mut file = File::create(store.site.path("state/frontend/sync")).unwrap();
    let mut sync = || timed(|| file.write_all(&[1; 4096]).and_then(|()| file.sync_all()).unwrap()).1;
    let pace = Pace { rounds: 200, ..Pace::within(5, Duration::from_millis(2)) };
    Comparison::against("the disk's own sync").row("a durable 202", pace, &mut || consult.time(), &mut sync);
}
