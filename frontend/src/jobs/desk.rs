//! This instance's runs, and the fair share of its slots among projects.

use std::{collections::HashMap, sync::Arc, time::Duration};

use capitoline_config::Config;
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::{
    ask::progress::Progress,
    dispatch::Queue,
    error::{ApiError, Code},
};

pub struct Desk {
    per_project: usize,
    projects: Mutex<HashMap<String, Arc<Semaphore>>>,
    total: Queue,
    /// Bytes of the prompts that wait in memory, since they may not be stored.
    memory: Arc<Semaphore>,
    runs: Mutex<HashMap<i64, Enrolled>>,
    pub tasks: TaskTracker,
    /// No job starts after this.
    pub closing: CancellationToken,
    /// No job goes on after this.
    pub closed: CancellationToken,
    pub sockets: TaskTracker,
}

#[derive(Default)]
struct Enrolled {
    cancel: CancellationToken,
    /// For whoever looks in later.
    progress: Vec<Progress>,
}

impl Desk {
    pub fn new(config: &Config) -> Self {
        Self {
            per_project: config.jobs.max_concurrent_per_project.get() as usize,
            projects: Mutex::default(),
            total: Queue::new(config.jobs.max_concurrent_total.get() as usize, usize::MAX),
            memory: Arc::new(Semaphore::new(config.limits.bodies_held_bytes.min(Semaphore::MAX_PERMITS))),
            runs: Mutex::default(),
            tasks: TaskTracker::new(),
            closing: CancellationToken::new(),
            closed: CancellationToken::new(),
            sockets: TaskTracker::new(),
        }
    }

    /// Waits for one of the project's slots, and then, in turn with other projects, for one of all.
    pub async fn slot(&self, project: &str) -> impl Sized + use<> {
        let fresh = || Arc::new(Semaphore::new(self.per_project));
        let own = self.projects.lock().entry(project.into()).or_insert_with(fresh).clone();
        (own.acquire_owned().await, self.total.enter(project, Duration::MAX).await)
    }

    pub fn reserve(&self, bytes: usize) -> Result<OwnedSemaphorePermit, ApiError> {
        let full =
            "unfinished jobs with store_prompt: false hold all the memory that they may (limits.bodies_held_bytes)";
        self.memory.clone().try_acquire_many_owned(bytes as u32).map_err(|_| Code::Busy.because(full))
    }

    pub fn enrol(&self, run: i64) -> CancellationToken {
        self.runs.lock().entry(run).or_default().cancel.clone()
    }

    pub fn note(&self, run: i64, progress: Progress) {
        self.runs.lock().entry(run).and_modify(|run| run.progress.push(progress));
    }

    pub fn progress(&self, run: i64) -> Vec<Progress> {
        self.runs.lock().get(&run).map(|run| run.progress.clone()).unwrap_or_default()
    }

    /// Stops a run, if it is here.
    pub fn dismiss(&self, run: i64) {
        self.runs.lock().remove(&run).iter().for_each(|run| run.cancel.cancel());
    }
}
