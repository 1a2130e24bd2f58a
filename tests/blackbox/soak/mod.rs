//! A seeded mix of calls and faults. `SOAK_CALLS=5000 tests/run soak` runs a long one; `SOAK_SEED` picks another mix.

mod audit;
mod call;
mod kills;
mod reply;
mod resources;

use std::ops::Range;

use capitoline_tests::harness::providers::{antigravity, api, claude, codex, gemini};
use capitoline_tests::harness::*;
use serde_json::{Value, json};

use crate::dialects::post;
use audit::{Record, Sight};
use call::Call;
use kills::Kills;
use resources::Resources;

const CALLERS: usize = 6;
/// Gemini CLI takes seconds to start, and starts again with each runner.
const CALLS_FOR_GEMINI: u32 = 1000;

struct Soak {
    gateway: Gateway,
    providers: Vec<&'static Provider>,
    /// One for each call, so that a usage row tells whose it is even if the caller hung up.
    clients: Vec<Client>,
    calls: Vec<Call>,
    kills: Kills,
}

#[test]
fn every_call_ends_rightly_and_nothing_is_left_behind() {
    let setting = |name, default| std::env::var(name).map_or(default, |value| value.parse().unwrap());
    let soak = Soak::start(setting("SOAK_CALLS", 300), setting("SOAK_SEED", 1));
    let (half, all) = (soak.calls.len() / 2, soak.calls.len());
    if !nix::unistd::geteuid().is_root() {
        eprintln!("skipped: counting the daemons' descriptors needs root");
    }
    let before = Resources::at_rest(&soak);
    // Kills come in the first half only, so that a leak in the second has no restart to hide it.
    let mut records = soak.run(0..half, true);
    soak.finish_jobs();
    records.extend(soak.run(half..all, false));
    soak.finish_jobs();
    soak.audit(&records);
    let after = Resources::back_to(&before, &soak);
    let count = |sight| records.iter().filter(|record| record.sight == sight).count();
    let [whole, hung_up, at_kill, killed] = [Sight::Whole, Sight::HungUp, Sight::Disturbed, Sight::Killed].map(count);
    let (kills, attempts) = (soak.kills.count(), soak.gateway.vendor.requests().len());
    eprintln!("{whole} undisturbed, {hung_up} hung up, {at_kill} near one of {kills} kills, {killed} ended by one");
    eprintln!("{attempts} model calls");
    eprintln!("before: {before:?}\nafter: {after:?}");
    assert!(whole > all / 3 && hung_up > 0 && at_kill + killed > 0);
}

impl Soak {
    fn start(count: u32, seed: u32) -> Self {
        let mut providers = vec![&api::PROVIDER, &claude::PROVIDER, &codex::PROVIDER, &antigravity::PROVIDER];
        providers.extend((count >= CALLS_FOR_GEMINI).then_some(&gemini::PROVIDER));
        let seats: Vec<_> = providers[..3].iter().map(|it| json!({"family": it.name, "chain": [it.model]})).collect();
        let site = providers.iter().fold(consult::site(), |site, provider| (provider.install)(site)).configure(json!({
            "council": {call::CLI_COUNCIL: {"seats": seats, "judge": {"chain": ["local-pro"]}, "ranking": false}},
            "providers": {
                "antigravity": {"spares_for_s": null}, "claude": {"primed_for_s": 2}, "codex": {"primed_for_s": 2},
            },
        }));
        let (gateway, mut random) = (site.up(), fastrand::Rng::with_seed(seed.into()));
        let calls: Vec<_> = (0..count).map(|number| Call::draw(number, &providers, &mut random)).collect();
        let admin = gateway.new_caller(&["admin", "--admin"]);
        let enrol = |call: &Call| {
            let key = post(&admin, "/v1/admin/keys", &json!({"name": call.mark, "project": call.project})).json();
            admin.with_key(key["key"].as_str().unwrap())
        };
        let (clients, kills) = (calls.iter().map(enrol).collect(), Kills::draw(calls.len() / 2, &mut random));
        Self { gateway, providers, clients, calls, kills }
    }

    fn run(&self, numbers: Range<usize>, stormy: bool) -> Vec<Record> {
        let numbers = parking_lot::Mutex::new(numbers);
        let work = || std::iter::from_fn(|| numbers.lock().next()).map(|number| self.step(number, stormy)).collect();
        std::thread::scope(|scope| {
            let callers = [(); CALLERS].map(|()| scope.spawn(work));
            callers.into_iter().flat_map(|caller| -> Vec<_> { caller.join().unwrap() }).collect()
        })
    }

    fn step(&self, number: usize, stormy: bool) -> Record {
        self.kills.strike_if_due(number, self);
        let (call, client, watch) = (&self.calls[number], &self.clients[number], self.kills.watch());
        if let Some(patience) = call.hangs_up_after {
            _ = call.request(client).timeout(patience).send().and_then(|response| response.bytes());
            // Nothing tells when the gateway is done with it, so any later kill may meet it.
            return Record { number, sight: if stormy { Sight::Disturbed } else { Sight::HungUp } };
        }
        let outcome = reply::receive(call, client);
        // Rows are written after the answer, and a report waits for them.
        let written = !stormy || client.request(reqwest::Method::GET, "/v1/usage").send().is_ok();
        let disturbed = !written || watch.saw_a_kill();
        let excused = disturbed && outcome.as_ref().is_err_and(|code| kills::ERRORS.contains(&code.as_str()));
        assert!(excused || outcome == call.expected(), "{call:?} gave {outcome:?}");
        let survived = if disturbed { Sight::Disturbed } else { Sight::Whole };
        Record { number, sight: if excused { Sight::Killed } else { survived } }
    }

    /// Its owner retries each consultation that a kill cut short, and then every job must have its right end.
    fn finish_jobs(&self) {
        let mut projects: Vec<_> = self.calls.iter().zip(&self.clients).collect();
        projects.sort_by_key(|(call, _)| &call.project);
        projects.dedup_by_key(|(call, _)| &call.project);
        for job in projects.iter().flat_map(|(_, client)| client.export("")) {
            let (id, number) = (job["id"].as_str().unwrap(), call::number(job["caller"].as_str().unwrap()));
            let (call, client) = (&self.calls[number], &self.clients[number]);
            let mut job = client.finished(id);
            let killed = reply::of_job(&job).is_err_and(|code| kills::ERRORS.contains(&code.as_str()));
            assert!(!killed || number < self.calls.len() / 2, "no kill explains {job:#}");
            if killed && call.is_a_consultation() {
                assert_eq!(client.act_on(id, "retry").status, 202, "{job:#}");
                job = client.finished(id);
            }
            call.assert_owns(&job.to_string());
            // A stored council ends with its caller, and cannot be retried.
            let abandoned = job["state"] == "cancelled" && call.hangs_up_after.is_some();
            let excused = (killed || abandoned) && !call.is_a_consultation();
            assert!(excused || reply::of_job(&job) == call.expected(), "{call:?} became {job:#}");
        }
    }
}
