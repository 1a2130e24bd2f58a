//! Each page of the console, as an admin and as a member, over a large store.

use std::time::{Duration, Instant};

use capitoline_tests::harness::console::Visitor;
use capitoline_tests::harness::consult::{self, TOKEN, frontend};
use capitoline_tests::harness::{Daemon, Site};
use rusqlite::Connection;
use serde_json::json;

use crate::jobs;
use crate::race::{print_table, race};

const JOBS: u32 = 50_000;
const CALLS: u32 = 200_000;
const ROUNDS: usize = 30;
const ADMIN_TOKEN: &str = "made-up-admin-token-0123456789";

pub fn run() {
    let site = consult::site().env("COUNCIL_TOKEN", TOKEN).env("COUNCIL_ADMIN_TOKEN", ADMIN_TOKEN);
    let site = site.env("MAX_JOBS_PER_PROJECT", (2 * JOBS).to_string());
    let _runner = Daemon::start(&mut site.daemon_command("capitoline-runner"));
    jobs::fill(&site, JOBS);
    fill_usage(&site);
    let (_daemon, member) = frontend(&site);
    let council = member.outcome(&json!({"mode": "council", "prompt": "A question?"}));
    let job = format!("/ui/jobs/{}", council["id"].as_str().unwrap());
    let pages = [
        ("overview", "/ui"),
        ("ask", "/ui/ask"),
        ("jobs", "/ui/jobs"),
        ("jobs, by tag and state", "/ui/jobs?tag=bench&state=done"),
        ("a council with answers of 4 kB", &job),
        ("usage, 30 days", "/ui/usage"),
        ("usage, 90 days", "/ui/usage?days=90"),
    ];
    println!("  {JOBS} jobs, and {CALLS} calls by 10 callers to 10 models over 90 days");
    let for_admins = [&pages[..], &[("keys", "/ui/keys")]].concat();
    for (who, client, pages) in [("admin", member.with_key(ADMIN_TOKEN), &for_admins[..]), ("member", member, &pages)] {
        let visitor = Visitor::signed_in(&client);
        let timed = pages.iter().map(|(name, path)| {
            let [samples] = race(ROUNDS, Duration::ZERO, [&mut || time(&visitor, path)]);
            (format!("{who}: {name}"), samples)
        });
        let timed: Vec<_> = timed.collect();
        print_table(&timed.iter().map(|(label, samples)| (label.as_str(), samples)).collect::<Vec<_>>());
    }
}

fn time(visitor: &Visitor, path: &str) -> Duration {
    let began = Instant::now();
    visitor.page(path);
    began.elapsed()
}

/// Every caller uses every model on every day, which leaves the most sums to read. Half are in the member's project.
fn fill_usage(site: &Site) {
    let fill = format!(
        "WITH RECURSIVE n(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM n WHERE n + 1 < {CALLS})
         INSERT INTO usage (at_ms, request_id, caller, project, provider, model, cli_model_id, outcome, duration_ms,
                            input, cached, output, reasoning, usd, job_id)
         SELECT unixepoch() * 1000 - ({CALLS} - n) * (90 * 86400000 / {CALLS}), 'req_' || n, 'caller-' || (n % 10),
                iif(n % 2, 'default', 'other'), 'local', 'model-' || (n / 10 % 10), 'id', 'ok', 4000,
                1200, 200, 600, 100, 0.01, 'job_' || (n / 4)
         FROM n"
    );
    Connection::open(site.path("state/frontend/usage.sqlite")).unwrap().execute_batch(&fill).unwrap();
}
