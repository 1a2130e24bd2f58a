//! Killing the CLIs or a daemon under the calls, and knowing which calls that may have touched.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use parking_lot::Mutex;

use super::*;

/// What a call may end in when a process was killed under it.
pub const ERRORS: [&str; 3] = ["cli_crashed", "model_unavailable", reply::BROKEN];

/// A run has whole rounds of these. The daemons come first, since a restart would hide what the others' deaths leak.
const VICTIMS: [Victim; 4] = [Victim::Daemon(DAEMONS[0]), Victim::Daemon(DAEMONS[1]), Victim::Keepers, Victim::Clis];
const CALLS_A_KILL: usize = 100;

#[derive(Clone, Copy)]
enum Victim {
    Clis,
    /// Each CLI's parent.
    Keepers,
    Daemon(&'static str),
}

impl Victim {
    fn among(self, gateway: &Gateway) -> Vec<Process> {
        let (keepers, clis) = gateway.cli_processes().into_iter().partition(|process| process.runs("cap-keeper"));
        match self {
            Self::Clis => clis,
            Self::Keepers => keepers,
            Self::Daemon(name) => vec![gateway.daemon(name)],
        }
    }
}

pub struct Kills {
    /// By the number of the call that each comes before.
    due: HashMap<usize, Victim>,
    one_at_a_time: Mutex<()>,
    /// Odd while a kill and the recovery from it are under way.
    upheaval: AtomicUsize,
}

pub struct Watch<'a>(&'a AtomicUsize, usize);

impl Watch<'_> {
    pub fn saw_a_kill(&self) -> bool {
        self.1 % 2 == 1 || self.0.load(SeqCst) != self.1
    }
}

impl Kills {
    pub fn draw(calls: usize, random: &mut fastrand::Rng) -> Self {
        let count = calls.div_ceil(CALLS_A_KILL).next_multiple_of(VICTIMS.len());
        let moments = (0..count).map(|at| random.usize(at * calls / count..(at + 1) * calls / count));
        let due = moments.zip(VICTIMS.into_iter().cycle()).collect();
        Self { due, one_at_a_time: Mutex::default(), upheaval: AtomicUsize::new(0) }
    }

    pub fn count(&self) -> usize {
        self.upheaval.load(SeqCst) / 2
    }

    pub fn watch(&self) -> Watch<'_> {
        Watch(&self.upheaval, self.upheaval.load(SeqCst))
    }

    pub fn strike_if_due(&self, number: usize, soak: &Soak) {
        let Some(&victim) = self.due.get(&number) else { return };
        let _turn = self.one_at_a_time.lock();
        self.upheaval.fetch_add(1, SeqCst);
        let victims = wait_for("a victim", || Some(victim.among(&soak.gateway)).filter(|found| !found.is_empty()));
        for victim in victims.iter().filter(|victim| victim.is_alive()) {
            _ = kill(Pid::from_raw(victim.pid()), Signal::SIGKILL);
        }
        wait_until("the victims to die", || !victims.iter().any(Process::is_alive));
        soak.wait_for_answers();
        self.upheaval.fetch_add(1, SeqCst);
    }
}

impl Soak {
    pub fn wait_for_answers(&self) {
        for provider in &self.providers {
            let request = || self.gateway.owner.request(reqwest::Method::POST, "/v1/chat/completions");
            let answers = || request().json(&chat(provider.model, "hi")).send().is_ok_and(|it| it.status() == 200);
            wait_until(&format!("{} to answer", provider.name), answers);
        }
    }
}
