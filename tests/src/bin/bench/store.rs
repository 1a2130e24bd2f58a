//! A gateway that has been in use: jobs, with four usage rows and a response for each, and a key for every fifty.

use capitoline_tests::harness::consult::{self, TOKEN, frontend};
use capitoline_tests::harness::providers::api::PROVIDER;
use capitoline_tests::harness::{Client, Daemon, Reply, Site};
use capitoline_tests::standin::Rule;
use reqwest::Method;
use rusqlite::Connection;
use serde_json::json;

use crate::idle_memory::megabytes;
use crate::question::words;
use crate::race::{Timer, setting, timed};

const ADMIN_TOKEN: &str = "made-up-admin-token-0123456789";

pub struct Store {
    frontend: Daemon,
    runner: Daemon,
    pub site: Site,
    pub member: Client,
    pub admin: Client,
    /// The id of a council's job.
    pub council: String,
    /// The id of a stored response.
    pub response: String,
    jobs: usize,
}

impl Store {
    /// The jobs of the largest store.
    pub fn most() -> usize {
        setting("BENCH_JOBS").unwrap_or(50_000)
    }

    pub fn with(jobs: usize) -> Self {
        let site = roomy(consult::site()).env("COUNCIL_TOKEN", TOKEN).env("COUNCIL_ADMIN_TOKEN", ADMIN_TOKEN);
        let site = site.env("MAX_JOBS_PER_PROJECT", (2 * jobs + 1000).to_string());
        let runner = Daemon::start(&mut site.daemon_command("capitoline-runner"));
        fill_jobs(&site, jobs);
        execute(&site, "usage", &(usage_rows(4 * jobs) + &keys(jobs.div_ceil(50))));
        let (frontend, member) = frontend(&site);
        let council = member.outcome(&json!({"mode": "council", "prompt": "A question?"}));
        let response = store_chain(&site, &member, jobs);
        let (admin, council) = (member.with_key(ADMIN_TOKEN), council["id"].as_str().unwrap().into());
        Self { frontend, runner, site, member, admin, council, response, jobs }
    }

    pub fn describe(&self) -> String {
        format!(
            "{0} jobs, {0} responses, {1} usage rows and {2} keys",
            self.jobs,
            4 * self.jobs,
            self.jobs.div_ceil(50)
        )
    }

    /// Reads every job, and gives the bytes.
    pub fn export(&self) -> u64 {
        let mut response = self.member.request(Method::GET, "/v1/export").send().unwrap().error_for_status().unwrap();
        std::io::copy(&mut response, &mut std::io::sink()).unwrap()
    }

    /// Stops the frontend. Each use of the timer starts one, and reads a job.
    pub fn into_starts(self) -> Timer {
        let Self { frontend: running, runner, site, council, .. } = self;
        drop(running);
        let stopped = (runner, site);
        Box::new(move || {
            let (_runner, site) = &stopped;
            let ((_daemon, client), started) = timed(|| frontend(site));
            started + timed(|| client.job(&council)).1
        })
    }

    pub fn peak_megabytes(&self) -> f64 {
        megabytes(&[self.frontend.process()], "VmHWM")
    }
}

/// With no bound on stored responses, which a benchmark would reach.
pub fn roomy(site: Site) -> Site {
    site.configure(json!({"limits": {"stored_responses_bytes": 1_u64 << 40}}))
}

/// Stores copies of one response of 100 words, each after the one before, and gives the id of the last.
pub fn store_chain(site: &Site, client: &Client, links: usize) -> String {
    let first = json!({"model": PROVIDER.model, "input": format!("[[say:{}]]", words(100))});
    let first = Reply::from(client.begin("/v1/responses", &first)).ok();
    let first = first["id"].as_str().unwrap();
    let copy = format!(
        "{} INSERT INTO responses (id, project, created_ms, previous_id, bytes, input, response)
         SELECT id || n, project, created_ms, iif(n > 1, id || (n - 1), NULL), bytes, input, response
         FROM n, responses WHERE id = '{first}';",
        numbers(links)
    );
    execute(site, "records", &copy);
    format!("{first}{links}")
}

fn execute(site: &Site, database: &str, sql: &str) {
    let connection = Connection::open(site.path(&format!("state/frontend/{database}.sqlite"))).unwrap();
    connection.execute_batch(&format!("BEGIN; {sql} COMMIT")).unwrap();
}

/// A table `n`, of the numbers from 1 to `count`.
fn numbers(count: usize) -> String {
    format!("WITH RECURSIVE n(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM n WHERE n < {count})")
}

/// Runs one job with two answers of 4 kB, and stores copies of it.
fn fill_jobs(site: &Site, count: usize) {
    site.vendor.script(Rule::new(&format!("[[say:{}]]", "A plain sentence of an answer.\n".repeat(130))));
    let job = frontend(site).1.outcome(&json!({"prompt": "A question? ".repeat(80), "tags": ["bench"]}));
    let (id, numbers) = (job["id"].as_str().unwrap(), numbers(count));
    let copy = format!(
        "CREATE TEMP TABLE copies AS {numbers}
             SELECT seq AS original, seq + n AS seq, 'job_' || lower(hex(randomblob(12))) AS id FROM n, jobs;
         INSERT INTO jobs (seq, id, project, state, mode, finished_ms, instance, run)
             SELECT c.seq, c.id, project, state, mode, finished_ms, instance, run FROM copies c JOIN jobs j ON j.seq = original;
         INSERT INTO job_tags SELECT tag, c.seq FROM copies c CROSS JOIN job_tags t ON t.seq = original;
         INSERT INTO job_parts (seq, part, json)
             SELECT c.seq, part, replace(json, '{id}', c.id) FROM copies c CROSS JOIN job_parts p ON p.seq = original;"
    );
    execute(site, "records", &copy);
}

/// Ten callers use ten models on each of 90 days, which leaves the most sums to read. Half are in the member's project.
fn usage_rows(count: usize) -> String {
    format!(
        "{} INSERT INTO usage (at_ms, request_id, caller, project, provider, model, cli_model_id, outcome, duration_ms,
                               input, cached, output, reasoning, usd, job_id)
         SELECT unixepoch() * 1000 - ({count} - n) * (90 * 86400000 / {count}), 'req_' || n, 'caller-' || (n % 10),
                iif(n % 2, 'default', 'other'), 'local', 'model-' || (n / 10 % 10), 'id', 'ok', 4000,
                1200, 200, 600, 100, 0.01, 'job_' || (n / 4)
         FROM n;",
        numbers(count)
    )
}

fn keys(count: usize) -> String {
    format!(
        "{} INSERT INTO keys (name, project, hash, admin, owner, created_at)
         SELECT 'key-' || n, 'project-' || n, randomblob(32), 0, 0, unixepoch() * 1000 FROM n;",
        numbers(count)
    )
}
