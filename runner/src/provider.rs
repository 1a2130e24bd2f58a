//! One provider: keeps its state current, and admits its calls.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use capitoline_config::Limits;
use capitoline_proto::{Call, Failure, Finish, ProviderStatus, State};
use parking_lot::Mutex;
use tokio::sync::Semaphore;

use crate::{
    Host,
    board::{Board, Entry},
    check::check,
    engine,
    health::{Down, Health},
    pool::Pool,
    replies::Replies,
    setup::Setup,
    stamp::Stamp,
    validate::validate,
};

/// How often the files are looked at, and dead spares replaced.
const TICK: Duration = Duration::from_secs(1);

pub struct Provider {
    setup: Setup,
    limits: Limits,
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
    serving: Result<(Arc<Pool>, String), Down>,
    health: Health,
}

impl Provider {
    pub fn new(host: &Host, setup: Setup, board: &Board) -> Self {
        let capabilities = setup.cli.traits().capabilities;
        Self {
            limits: host.config.limits.clone(),
            entry: board.add(ProviderStatus { id: setup.id.clone(), capabilities, ..ProviderStatus::default() }),
            slots: Semaphore::new(setup.settings.concurrency.get().into()),
            program_files: setup.program_files(),
            login_files: setup.login_files(),
            known: Mutex::new(Known {
                program: Stamp::default(),
                login: Stamp::default(),
                serving: Err(Down::new(State::Starting, String::new())),
                health: Health::new(host.config.runner.recheck_s.get(), Instant::now()),
            }),
            checking: tokio::sync::Mutex::default(),
            setup,
        }
    }

    pub async fn monitor(self: Arc<Self>) {
        loop {
            let due = self.known.lock().health.check_is_due(Instant::now());
            self.refresh(due).await;
            if let Ok((pool, _)) = &self.known.lock().serving {
                pool.tend();
            }
            tokio::time::sleep(TICK).await;
        }
    }

    pub async fn call(&self, call: &Call, replies: &mut Replies) -> Result<Finish, Failure> {
        let timeout = self.setup.settings.timeout_s.get().min(Duration::from_millis(call.timeout_ms));
        tokio::time::timeout(timeout, self.serve(call, replies)).await.unwrap_or(Err(Failure::Timeout))
    }

    async fn serve(&self, call: &Call, replies: &mut Replies) -> Result<Finish, Failure> {
        let _slot = self.slots.acquire().await;
        // A binary that has changed serves no one until it has been checked.
        self.refresh(false).await;
        let pool = self.known.lock().serving.as_ref().map_err(|down| Failure::Unavailable(down.state))?.0.clone();
        self.entry.read(|status| validate(call, &self.setup.settings, status, &self.limits))?;
        if !self.known.lock().health.admit(Instant::now()) {
            return Err(Failure::Unavailable(State::SignedOut));
        }
        let result = engine::answer(&pool, call, replies, &self.entry).await;
        if result == Err(Failure::SignedOut) {
            pool.drain();
        }
        let mut known = self.known.lock();
        known.health.observe(&result, Instant::now());
        self.publish(&known);
        result
    }

    /// Checks the provider if its files have changed, or if `forced`.
    async fn refresh(&self, forced: bool) {
        if !forced && self.is_current() {
            return;
        }
        let _checking = self.checking.lock().await;
        if !forced && self.is_current() {
            return;
        }
        let (program, login) = (Stamp::of(&self.program_files), Stamp::of(&self.login_files));
        let serving = check(&self.setup, &self.entry).await;
        let mut known = self.known.lock();
        if (&program, &login) != (&known.program, &known.login) {
            known.health.login_changed();
        }
        known.health.checked(serving.as_ref().map_or_else(|down| down.state, |_| State::Ok), Instant::now());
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
            let Ok((pool, _)) = &known.serving else { return false };
            pool.drain();
            known.login = login;
            known.health.login_changed();
            self.publish(known);
        }
        true
    }

    fn publish(&self, known: &Known) {
        let (state, detail) = match &known.serving {
            Err(down) => (down.state, down.detail.clone()),
            Ok(_) if known.health.login_is_refused() => {
                (State::SignedOut, format!("the vendor refuses the login: run `capctl login {}`", self.setup.id))
            }
            Ok((_, note)) => (State::Ok, note.clone()),
        };
        if self.entry.read(|status| (status.state, &status.detail) != (state, &detail)) {
            self.entry.update(|status| (status.state, status.detail) = (state, detail));
        }
    }
}
