//! A seeded mix of calls and faults. `SOAK_CALLS=5000 tests/run soak` runs a long one; `SOAK_SEED` picks another mix.

use std::collections::HashMap;
use std::io::Read;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use capitoline_tests::harness::providers::{api, claude};
use nix::sys::signal::kill;
use nix::{sys::signal::Signal, unistd::Pid};
use serde_json::{Value, json};

use crate::common::*;

const CALLERS: usize = 6;
const DAEMONS: [&str; 2] = ["capitoline-frontend", "capitoline-runner"];

/// What the vendor is told to do, and the error that it must end in, if any.
const SCRIPTS: [(&str, Option<&str>); 9] = [
    ("", None),
    ("", None),
    ("[[gap:2]]", None),
    ("[[think:well now]]", None),
    ("[[fail:overloaded]][[times:1]]", None),
    ("[[fail:server]]", Some("vendor_error")),
    ("[[fail:throttled]]", Some("rate_limited")),
    ("[[fail:context]]", Some("context_length_exceeded")),
    ("[[fail:cut]]", Some("bad_output")),
];

/// What a call may end in when a process was killed under it.
const AFTER_A_KILL: [&str; 3] = ["cli_crashed", "model_unavailable", BROKEN];
const BROKEN: &str = "the connection broke";

struct Soak {
    gateway: Gateway,
    seed: u64,
    /// Odd while a kill and the recovery from it are under way.
    upheaval: AtomicUsize,
}

/// A call that no kill or hang-up touched.
struct Undisturbed {
    request_id: String,
    mark: String,
}

#[test]
fn every_call_ends_rightly_and_nothing_is_left_behind() {
    let setting = |name, default| std::env::var(name).map_or(default, |value| value.parse().unwrap());
    let (calls, seed): (u64, u64) = (setting("SOAK_CALLS", 300), setting("SOAK_SEED", 1));
    let soak = Soak { gateway: (api::PROVIDER.install)(site()).up(), seed, upheaval: AtomicUsize::new(0) };
    wait_until("the spare", || soak.resources().processes == 2);
    let before = soak.resources();
    // Kills come in the first half only, so that a leak in the second has no restart to hide it.
    // A row that is still to be written when the frontend is killed is lost, so only the second half's are counted.
    soak.run(0..calls / 2, true);
    soak.wait_for_recovery();
    let undisturbed = soak.run(calls / 2..calls, false);
    assert!(undisturbed.len() as u64 > calls / 3, "only {} calls were undisturbed", undisturbed.len());
    soak.assert_one_row_for_each_request(&undisturbed);
    wait_until("processes, directories and descriptors to be as before", || soak.resources().are_back_to(&before));
    for daemon in DAEMONS {
        let private_kb: u64 = soak.gateway.daemon(daemon).status("RssAnon").trim_end_matches(" kB").parse().unwrap();
        assert!(private_kb < 24 << 10, "{daemon} holds {private_kb} kB");
    }
}

impl Soak {
    fn run(&self, numbers: std::ops::Range<u64>, kills: bool) -> Vec<Undisturbed> {
        let numbers = parking_lot::Mutex::new(numbers);
        let work =
            || std::iter::from_fn(|| numbers.lock().next()).filter_map(|number| self.step(number, kills)).collect();
        std::thread::scope(|scope| {
            let callers = [(); CALLERS].map(|()| scope.spawn(work));
            callers.into_iter().flat_map(|caller| -> Vec<_> { caller.join().unwrap() }).collect()
        })
    }

    fn step(&self, number: u64, kills: bool) -> Option<Undisturbed> {
        let mut rng = fastrand::Rng::with_seed(self.seed << 32 | number);
        if kills && rng.u8(..30) == 0 {
            self.kill(&mut rng);
        }
        let model = if rng.u8(..10) == 0 { claude::PROVIDER.model } else { api::PROVIDER.model };
        let (script, error) = SCRIPTS[rng.usize(..SCRIPTS.len())];
        let (mark, streamed) = (format!("call-{number}."), rng.bool());
        let answer = format!("{mark} {}end", "word ".repeat(rng.usize(..40)));
        let request = merged(chat(model, &format!("[[say:{answer}]]{script}")), json!({"stream": streamed}));
        if rng.u8(..10) == 0 {
            let _hung_up = self.gateway.owner.dial(&request);
            std::thread::sleep(Duration::from_millis(rng.u64(..30)));
            return None;
        }
        let before = self.upheaval.load(SeqCst);
        let (request_id, outcome) = self.call(&request, Duration::from_millis(if rng.u8(..10) == 0 { 50 } else { 0 }));
        let disturbed = before % 2 == 1 || self.upheaval.load(SeqCst) != before;
        let excused = disturbed && outcome.as_ref().is_err_and(|code| AFTER_A_KILL.contains(&code.as_str()));
        assert!(excused || outcome == error.map_or(Ok(answer), |code| Err(code.into())), "{request} gave {outcome:?}");
        (!disturbed).then_some(Undisturbed { request_id, mark })
    }

    /// The request's id, and its answer or its error's code, read after a pause.
    fn call(&self, request: &Value, pause: Duration) -> (String, Result<String, String>) {
        let sent =
            self.gateway.owner.request(reqwest::Method::POST, "/v1/chat/completions").body(request.to_string()).send();
        let Ok(mut response) = sent else { return (String::new(), Err(BROKEN.into())) };
        let (id, mut body) = (response.headers()["x-request-id"].to_str().unwrap().to_owned(), String::new());
        std::thread::sleep(pause);
        (id, response.read_to_string(&mut body).map_err(|_| BROKEN.into()).and_then(|_| outcome(&body)))
    }

    fn kill(&self, rng: &mut fastrand::Rng) {
        if self.upheaval.fetch_update(SeqCst, SeqCst, |count| count.is_multiple_of(2).then_some(count + 1)).is_err() {
            return;
        }
        let clis = self.gateway.cli_processes().into_iter().filter(|process| !process.runs("cap-keeper"));
        let victims: Vec<_> = match rng.usize(..4) {
            daemon @ ..2 => vec![self.gateway.daemon(DAEMONS[daemon])],
            _ => clis.collect(),
        };
        victims
            .iter()
            .filter(|victim| victim.is_alive())
            .for_each(|victim| _ = kill(Pid::from_raw(victim.pid()), Signal::SIGKILL));
        wait_until("the victims to die", || !victims.iter().any(Process::is_alive));
        self.wait_for_recovery();
        self.upheaval.fetch_add(1, SeqCst);
    }

    fn wait_for_recovery(&self) {
        for provider in [&claude::PROVIDER, &api::PROVIDER] {
            wait_until("an answer", || self.call(&chat(provider.model, "hi"), Duration::ZERO).1.is_ok());
        }
    }

    fn resources(&self) -> Resources {
        // Only root may look at a daemon that is not dumpable; to others this counts none.
        let open = |name| paths::entries(Path::new(&format!("/proc/{}/fd", self.gateway.daemon(name).pid()))).len();
        let (processes, directories) = (self.gateway.cli_processes().len(), self.gateway.call_directories().len());
        Resources { processes, directories, descriptors: DAEMONS.map(open).iter().sum() }
    }

    fn assert_one_row_for_each_request(&self, calls: &[Undisturbed]) {
        let count = |keys: &mut dyn Iterator<Item = String>| {
            keys.fold(HashMap::new(), |mut counts: HashMap<_, usize>, key| {
                *counts.entry(key).or_default() += 1;
                counts
            })
        };
        let mark = |text: &str| text.trim_start_matches("[[say:").split(' ').next().unwrap().to_owned();
        let requests =
            count(&mut self.gateway.vendor.requests().iter().map(|request| mark(&request.prompt.last_turn().text)));
        self.gateway.owner.get("/v1/usage").ok();
        let rows = count(&mut self.gateway.usage_rows(1).iter().map(|row| row["request_id"].as_str().unwrap().into()));
        let amiss = calls.iter().filter(|call| rows.get(&call.request_id) != requests.get(&call.mark));
        assert_eq!(amiss.map(|call| &call.mark).collect::<Vec<_>>(), [""; 0]);
    }
}

struct Resources {
    processes: usize,
    directories: usize,
    descriptors: usize,
}

impl Resources {
    /// The runner may keep a connection to the server for each call that it once had under way.
    fn are_back_to(&self, before: &Self) -> bool {
        self.processes <= before.processes
            && self.directories <= before.directories
            && self.descriptors <= before.descriptors + 2 * CALLERS
    }
}

fn outcome(body: &str) -> Result<String, String> {
    let frames =
        body.lines().map(|line| line.trim_start_matches("data: ")).filter_map(|data| serde_json::from_str(data).ok());
    let frames: Vec<Value> = frames.collect();
    if let Some(code) = frames.iter().find_map(|frame| frame["error"]["code"].as_str()) {
        return Err(code.into());
    }
    assert!(frames.iter().any(|frame| frame["choices"][0]["finish_reason"] == "stop"), "it just ended: {body}");
    let text = |frame: &Value| {
        frame["choices"][0].get("delta").unwrap_or(&frame["choices"][0]["message"])["content"]
            .as_str()
            .map(String::from)
    };
    Ok(frames.iter().filter_map(text).collect())
}
