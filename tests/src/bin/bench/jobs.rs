//! Stored jobs: a durable 202 beside the disk's own sync, and a large store. `BENCH_JOBS` sets its size.

use std::fs::File;
use std::io::Write;
use std::time::{Duration, Instant};

use capitoline_tests::harness::consult::{self, TOKEN, frontend};
use capitoline_tests::harness::{Client, Daemon, Site};
use capitoline_tests::standin::Rule;
use reqwest::Method;
use rusqlite::Connection;
use serde_json::json;

use crate::idle_memory::megabytes;
use crate::race::{print_table, race};
use crate::wire::Wire;

const ROUNDS: usize = 200;
const STARTS: usize = 10;

pub fn run() {
    let count = std::env::var("BENCH_JOBS").map_or(50_000, |count| count.parse().unwrap());
    let site = consult::site().env("COUNCIL_TOKEN", TOKEN).env("MAX_JOBS_PER_PROJECT", (2 * count + 1000).to_string());
    let _runner = Daemon::start(&mut site.daemon_command("capitoline-runner"));
    let id = fill(&site, count);
    let mut start = || {
        let (began, (_daemon, client)) = (Instant::now(), frontend(&site));
        client.job(&id);
        began.elapsed()
    };
    let [start] = race(STARTS, Duration::ZERO, [&mut start]);
    let (daemon, client) = frontend(&site);
    let [mut one, mut page, mut tagged, mut none] = [&format!("/{id}"), "", "?tag=bench", "?state=done&mode=debate"]
        .map(|rest| Wire::new(&client, &format!("/v1/jobs{rest}"), None));
    let [one, page, tagged, none] = race(
        ROUNDS,
        Duration::ZERO,
        [&mut || one.time("result"), &mut || page.time("job_"), &mut || tagged.time("job_"), &mut || none.time("[]")],
    );
    println!("  With {count} stored jobs:");
    print_table(&[
        ("start, to the first job read", &start),
        ("read a job", &one),
        ("list a page of 50", &page),
        ("list a page of 50, by tag", &tagged),
        ("list, by a filter that no job fits", &none),
    ]);
    export(&daemon, &client);
    accept(&site, &client);
}

/// Runs one job with two answers of 4 kB, and stores copies of it. Gives its id.
pub fn fill(site: &Site, count: u32) -> String {
    site.vendor.script(Rule::new(&format!("[[say:{}]]", "A plain sentence of an answer.\n".repeat(130))));
    let job = frontend(site).1.outcome(&json!({"prompt": "A question? ".repeat(80), "tags": ["bench"]}));
    let id = job["id"].as_str().unwrap();
    let copy = format!(
        "BEGIN;
         CREATE TEMP TABLE copies AS WITH RECURSIVE n(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM n WHERE n + 1 < {count})
             SELECT seq AS original, seq + n AS seq, 'job_' || lower(hex(randomblob(12))) AS id FROM n, jobs;
         INSERT INTO jobs (seq, id, project, state, mode, finished_ms, instance, run)
             SELECT c.seq, c.id, project, state, mode, finished_ms, instance, run FROM copies c JOIN jobs j ON j.seq = original;
         INSERT INTO job_tags SELECT tag, c.seq FROM copies c CROSS JOIN job_tags t ON t.seq = original;
         INSERT INTO job_parts (seq, part, json)
             SELECT c.seq, part, replace(json, '{id}', c.id) FROM copies c CROSS JOIN job_parts p ON p.seq = original;
         COMMIT"
    );
    Connection::open(site.path("state/frontend/records.sqlite")).unwrap().execute_batch(&copy).unwrap();
    id.into()
}

fn export(daemon: &Daemon, client: &Client) {
    let peak = || megabytes(&[daemon.process()], "VmHWM");
    let (before, began) = (peak(), Instant::now());
    let mut response = client.request(Method::GET, "/v1/export").send().unwrap().error_for_status().unwrap();
    let size = std::io::copy(&mut response, &mut std::io::sink()).unwrap() as f64 / 1e6;
    let speed = size / began.elapsed().as_secs_f64();
    println!("  export: {size:.0} MB at {speed:.0} MB/s; peak memory {before:.1} MB before, {:.1} MB after", peak());
}

/// The jobs are held at the vendor, so that their own writes do not share the disk.
fn accept(site: &Site, client: &Client) {
    let mut consult = Wire::new(client, "/v1/consult", Some(&json!({"prompt": "[[hold:0]]"})));
    let mut file = File::create(site.path("state/frontend/sync")).unwrap();
    let mut sync = || {
        let began = Instant::now();
        file.write_all(&[1; 4096]).and_then(|()| file.sync_all()).unwrap();
        began.elapsed()
    };
    let [accepted, synced] = race(ROUNDS, Duration::from_millis(2), [&mut || consult.time("queued"), &mut sync]);
    print_table(&[("a durable 202", &accepted), ("the disk's own sync", &synced), ("added", &accepted.minus(&synced))]);
}
