//! One provider: keeps its state current, and admits its calls.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use capitoline_config::Limits;
use capitoline_proto::{Call, Failure, Finish, State};
use parking_lot::Mutex;
use tokio::sync::Semaphore;

use crate::{
    Host,
    backend::{Backend, Engine},
    board::{Board, Entry},
    health::{Down, Health},
    memory::Memory,
    replies::Replies,
    stamp::Stamp,
    validate::validate,
};

/// How often the files are looked at, and dead spares replaced.
const TICK: Duration = Duration::from_secs(1);

pub struct Provider {
    id: String,
    settings: capitoline_config::Provider,
    backend: Backend,
    memory: Memory,
    limits: Limits,
    /// The frontend gives each call its deadline, which for a job's may lie beyond `timeout_s`. This bounds them all.
    longest_call: Duration,
    entry: Entry,
    slots: Semaphore,
    program_files: Vec<PathBuf>,
    login_files: Vec<PathBuf>,
    known: Mutex<Known>,
    /// Held during a check, so that only one runs.
    checking: tokio::sync::Mutex<()>,
}

struct Known {
    /// The files as they were when last checked.
    program: Stamp,
    login: Stamp,
    serving: Result<(Engine, String), Down>,
    health: Health,
}

impl Provider {
    pub fn new(host: &Host, id: &str, settings: &capitoline_config::Provider, board: &Board) -> Self {
        let (backend, entry) = (Backend::new(host, id, settings), board.add(id));
        let (program_files, login_files) = backend.files();
        Self {
            limits: host.config.limits.clone(),
            longest_call: settings.timeout_s.get().max(host.config.jobs.call_timeout_s.get()),
            id: id.into(),
            settings: settings.clone(),
            memory: Memory::load(host.layout.memory(id), &entry),
            entry,
            slots: Semaphore::new(settings.concurrency.get().into()),
            program_files,
            login_files,
            known: Mutex::new(Known {
                program: Stamp::default(),
                login: Stamp::default(),
                serving: Err(Down::new(State::Starting, String::new())),
                health: Health::new(host.config.runner.recheck_s.get(), Instant::now()),
            }),
            checking: tokio::sync::Mutex::default(),
            backend,
        }
    }

    pub async fn monitor(self: Arc<Self>) {
        loop {
            let due = self.known.lock().health.check_is_due(Instant::now());
            self.refresh(due).await;
            let spares = self.known.lock().serving.as_ref().map_or(0, |(engine, _)| engine.tend());
            if self.entry.read(|status| status.spares != spares) {
                self.entry.update(|status| status.spares = spares);
            }
            tokio::time::sleep(TICK).await;
        }
    }

    pub async fn call(&self, call: &Call, replies: &mut Replies) -> Result<Finish, Failure> {
        let timeout = self.longest_call.min(Duration::from_millis(call.timeout_ms));
        tokio::time::timeout(timeout, self.serve(call, replies)).await.unwrap_or(Err(Failure::Timeout))
    }

    async fn serve(&self, call: &Call, replies: &mut Replies) -> Result<Finish, Failure> {
        let _slot = self.slots.acquire().await;
        // A binary that has changed serves no one until it has been checked.
        self.refresh(false).await;
        let engine = self.known.lock().serving.as_ref().map_err(|down| Failure::Unavailable(down.state))?.0.clone();
        self.entry.read(|status| validate(call, &self.settings, status, &self.limits))?;
        if !self.known.lock().health.admit(Instant::now()) {
            return Err(Failure::Unavailable(State::SignedOut));
        }
        let result = engine.answer(call, replies, &self.entry).await;
        if result == Err(Failure::SignedOut) {
            engine.drain();
        }
        let mut known = self.known.lock();
        known.health.observe(&result, Instant::now());
        if result == Err(Failure::Connection) && self.backend.is_quick_to_check() {
            known.health.suspect(Instant::now());
        }
        self.publish(&known);
        result
    }

    /// Checks the provider if its files have changed, or if `forced`.
    pub async fn refresh(&self, forced: bool) {
        if !forced && self.is_current() {
            return;
        }
        let _checking = self.checking.lock().await;
        if !forced && self.is_current() {
            return;
        }
        let (program, login) = (Stamp::of(&self.program_files), Stamp::of(&self.login_files));
        let listed = self.entry.read(|status| status.models.clone());
        let serving = self.backend.check(&self.entry, &self.memory).await;
        let mut known = self.known.lock();
        let changed = (&program, &login) != (&known.program, &known.login);
        if changed {
            known.health.login_changed();
        }
        // A routine check that fails takes nothing down while calls work and nothing unproven has turned up.
        let trusted = known.serving.is_ok()
            && !changed
            && !known.health.is_suspect()
            && self.entry.read(|status| status.models == listed);
        let state = serving.as_ref().map_or_else(|down| down.state, |_| State::Ok);
        known.health.checked(state, Instant::now());
        if state == State::Failing && self.backend.is_quick_to_check() {
            known.health.check_soon(Instant::now());
        }
        if state == State::Failing && trusted {
            return;
        }
        (known.program, known.login, known.serving) = (program, login, serving);
        self.publish(&known);
    }

    /// Whether the last check still holds. A token that was merely refreshed only costs the spares.
    fn is_current(&self) -> bool {
        let (program, login) = (Stamp::of(&self.program_files), Stamp::of(&self.login_files));
        let known = &mut *self.known.lock();
        if program != known.program || !login.same_files(&known.login) {
            return false;
        }
        if login != known.login {
            let Ok((engine, _)) = &known.serving else { return false };
            engine.drain();
            known.login = login;
            known.health.login_changed();
            self.publish(known);
        }
        true
    }

    fn publish(&self, known: &Known) {
        let (state, detail) = match &known.serving {
            Err(down) => (down.state, down.detail.clone()),
            Ok(_) if known.health.login_is_refused() => (State::SignedOut, self.backend.cure_for_refusal(&self.id)),
            Ok((_, note)) => (State::Ok, note.clone()),
        };
        if self.entry.read(|status| (status.state, &status.detail) != (state, &detail)) {
            self.entry.update(|status| (status.state, status.detail) = (state, detail));
        }
    }
}
