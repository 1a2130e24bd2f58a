//! Frontends that die, and frontends that share a database.

use std::time::Duration;

use capitoline_tests::harness::consult::{TOKEN, frontend};
use nix::sys::signal::Signal;
use reqwest::Method;

use super::*;

/// Submits jobs until the gateway is gone. Gives each accepted one's id, and its prompt.
fn submit_until_dead(client: &Client, round: usize) -> Vec<(String, String)> {
    let submit = |number| {
        let text = format!("job {round}.{number};");
        let request = client.request(Method::POST, "/v1/consult").json(&json!({"prompt": text, "mode": "synthesis"}));
        let accepted: Value = request.send().ok()?.json().ok()?;
        Some((accepted["job_id"].as_str().unwrap_or_else(|| panic!("{accepted}")).into(), text))
    };
    (0..4).map_while(submit).collect()
}

#[test]
fn fifty_kills_lose_no_job_and_a_retry_repeats_no_stored_answer() {
    let site = site().env("COUNCIL_TOKEN", TOKEN);
    script(&site, GEMINI, "[[wait:40]]");
    let _runner = Daemon::start(&mut site.daemon_command("capitoline-runner"));
    let (mut random, mut accepted) = (fastrand::Rng::with_seed(50), Vec::new());
    for round in 0..50 {
        let (daemon, client) = frontend(&site);
        client.get("/v1/models").ok();
        let submitting = std::thread::spawn(move || submit_until_dead(&client, round));
        // The moment of the kill is what is drawn. Nothing is waited for.
        std::thread::sleep(Duration::from_millis(random.u64(0..120)));
        daemon.process().signal(Signal::SIGKILL);
        daemon.finish();
        accepted.extend(submitting.join().unwrap());
    }
    let (_daemon, client) = frontend(&site);
    let jobs: Vec<_> = accepted.iter().map(|(id, text)| (id, text, client.finished(id))).collect();
    let first_round = |model, text| {
        let requests = site.vendor.requests();
        requests.iter().filter(|it| it.prompt.model == model && it.prompt.last_turn().text == text).count()
    };
    let mut stored = Vec::new();
    for (id, text, job) in jobs.iter().filter(|(.., job)| job["state"] != "done") {
        assert_eq!(job["state"], "interrupted", "{job:#}");
        for answer in job["result"]["answers"].as_array().into_iter().flatten() {
            let model = if answer["vendor"] == "openai" { OPENAI } else { GEMINI };
            stored.push((model, text.as_str()));
        }
        assert_eq!(client.act_on(id, "retry").status, 202);
    }
    assert!(!jobs.is_empty() && jobs.iter().all(|(id, ..)| client.finished(id)["result"]["primary"] == "synthesis"));
    assert!(stored.iter().all(|&(model, text)| first_round(model, text) == 1));
}

#[test]
fn after_a_kill_answers_are_kept_and_queued_jobs_resume_within_their_keys_limits() {
    let gateway = site().env("MAX_CONCURRENT_TOTAL", "1").up();
    let (owner, limited) = (&gateway.owner, gateway.new_caller(&["limited", "--daily-limit", "1"]));
    gateway.vendor.script(Rule::new(HELD).for_model(GEMINI).for_text("first"));
    let running = owner.submit(&prompt("first"));
    owner.job_when(&running, "usable_answers", 1);
    let unstored = owner.submit(&json!({"prompt": "private", "store_prompt": false}));
    let queued = limited.submit(&prompt("second"));
    gateway.daemon("capitoline-frontend").signal(Signal::SIGKILL);
    wait_until("the next start", || {
        let health = owner.request(Method::GET, "/health").send().and_then(|reply| reply.json::<Value>());
        health.is_ok_and(|health| health["boot"]["interrupted"] == 2)
    });
    let job = owner.job(&running);
    assert_eq!(
        (&job["state"], column(&job["result"]["answers"], "vendor")),
        (&json!("interrupted"), vec![json!("openai")])
    );
    assert_eq!(limited.finished(&queued)["usable_answers"], 1);
    assert!(owner.act_on(&unstored, "retry").assert_error(400, "bad_request").contains("not stored"));
    gateway.vendor.release();
    owner.act_on(&running, "retry");
    assert_eq!((&owner.finished(&running)["usable_answers"], calls(&gateway, OPENAI, "first")), (&json!(2), 1));
}

#[test]
fn a_second_instance_leaves_the_firsts_jobs_alone_until_that_dies() {
    let first = site().env("COUNCIL_TOKEN", TOKEN);
    let _runner = Daemon::start(&mut first.daemon_command("capitoline-runner"));
    let (writer, at_first) = frontend(&first);
    let theirs = at_first.submit(&prompt(HELD));
    at_first.job_when(&theirs, "state", "running");
    let shared = json!({"records": {"db_path": first.path("state/frontend/records.sqlite")}});
    let [second, third] = [(); 2].map(|()| site().env("COUNCIL_TOKEN", TOKEN).configure(shared.clone()).up());
    let clients = [&second, &third].map(|gateway| gateway.owner.with_key(TOKEN));
    let own = clients.each_ref().map(|client| client.submit(&prompt(HELD)));
    let boot = clients[0].get("/health").json()["boot"].take();
    assert_eq!(
        json!([boot["writer"], boot["interrupted"], clients[0].job(&theirs)["state"]]),
        json!([false, 0, "running"])
    );

    let socket = clients[0].subscribe(&format!("/v1/jobs/{theirs}/stream")).unwrap();
    writer.process().signal(Signal::SIGKILL);
    assert_eq!(socket.last().unwrap()["job"]["state"], "interrupted");
    [&second, &third].iter().for_each(|gateway| gateway.vendor.release());
    assert!(own.iter().all(|id| clients[0].finished(id)["state"] == "done"));
}

#[test]
fn a_job_outlives_a_client_that_waited_for_it_and_a_stop_lets_it_finish() {
    let gateway = site().configure(json!({"server": {"drain_s": 60, "heartbeat_after_s": 0.01}})).up();
    let waiting = gateway.owner.begin("/v1/consult", &json!({"prompt": HELD, "wait": true}));
    let id = waiting.headers()["location"].to_str().unwrap().trim_start_matches("/v1/jobs/").to_owned();
    drop(waiting);
    gateway.owner.job_when(&id, "state", "running");
    let key = gateway.owner.key.clone().unwrap();
    gateway.daemon("capitoline-frontend").signal(Signal::SIGTERM);
    gateway.vendor.release();
    let gateway = gateway.stop(Signal::SIGTERM).up();
    assert_eq!(gateway.owner.with_key(&key).job(&id)["state"], "done");
}

#[test]
fn queued_jobs_wait_out_the_runner() {
    let site = site().env("COUNCIL_TOKEN", TOKEN).env("MAX_CONCURRENT_TOTAL", "1");
    let runner = Daemon::start(&mut site.daemon_command("capitoline-runner"));
    let (mut daemon, client) = frontend(&site);
    let [running, queued] = [HELD, "hi"].map(|text| client.submit(&prompt(text)));
    wait_until("both calls", || calls(&site, "", "") == 2);
    runner.process().signal(Signal::SIGKILL);
    runner.finish();
    assert_eq!(client.finished(&running)["cost"]["calls"], 2);
    daemon.wait_until("the outage", |daemon| daemon.stderr().contains("cannot reach the runner"));
    assert_eq!(client.job(&queued)["state"], "queued");
    let _runner = Daemon::start(&mut site.daemon_command("capitoline-runner"));
    let job = client.finished(&queued);
    assert_eq!((&job["usable_answers"], &job["cost"]["calls"]), (&json!(2), &json!(2)), "{job:#}");
}

#[test]
fn a_queued_job_resumes_only_if_its_token_is_still_set() {
    let other = "another-made-up-token";
    let site = site().env("COUNCIL_TOKEN", TOKEN).env("MAX_CONCURRENT_TOTAL", "1");
    let site = site.env("COUNCIL_PROJECTS", format!("default:{other}"));
    let _runner = Daemon::start(&mut site.daemon_command("capitoline-runner"));
    let (daemon, client) = frontend(&site);
    client.job_when(&client.submit(&prompt(HELD)), "state", "running");
    let ids = [other, TOKEN].map(|token| client.with_key(token).submit(&prompt("hi")));
    daemon.process().signal(Signal::SIGKILL);
    daemon.finish();
    let site = site.env("COUNCIL_PROJECTS", "");
    let (_daemon, client) = frontend(&site);
    assert_eq!(ids.map(|id| client.finished(&id)["state"].take()), ["interrupted", "done"]);
}

#[test]
fn a_stop_closes_websockets_as_a_restart() {
    let gateway = site().up();
    let socket = gateway.owner.subscribe("/v1/stream").unwrap();
    gateway.daemon("capitoline-frontend").signal(Signal::SIGTERM);
    assert_eq!(socket.close_code(), Some(1012));
}
