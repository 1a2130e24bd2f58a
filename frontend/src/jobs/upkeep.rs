//! What happens with no one asking: recovering a dead instance's jobs, retention, and the end of the process.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use capitoline_host::now_ms;
use tokio::time::Instant;
use tokio_util::{sync::CancellationToken, task::task_tracker::TaskTrackerToken};

use super::{Event, Jobs, State, Summary, file::File, run::Run};
use crate::{auth::Auth, dispatch::Context, error::ApiError, ids, store::jobs as table, time};

const TICK: Duration = Duration::from_secs(1);
/// For WebSockets to close, at the end of the process.
const FAREWELL: Duration = Duration::from_secs(1);
const SWEEP_EVERY_MS: i64 = 60_000;

impl Jobs {
    /// Runs for ever. A failure has been logged, and is tried again.
    pub async fn tend(self: Arc<Self>, auth: Arc<Auth>) {
        let mut sweep_due = Instant::now();
        loop {
            tokio::time::sleep(TICK).await;
            self.recover(&auth).await;
            if self.presence.is_writer() && Instant::now() >= sweep_due && self.sweep().await.is_ok() {
                sweep_due = Instant::now() + Duration::from_millis(self.retention_ms().min(SWEEP_EVERY_MS) as u64);
            }
        }
    }

    /// If this instance is the writer, it takes over what dead ones left queued, and marks what they left running.
    pub async fn recover(self: &Arc<Self>, auth: &Arc<Auth>) {
        if self.desk.closing.is_cancelled() || !self.presence.try_to_be_writer() {
            return;
        }
        let (jobs, auth, instance) = (self.clone(), auth.clone(), self.presence.instance);
        let recovered = self.db.write(move |db| {
            let others = table::unfinished_of_others(db, instance)?.into_iter();
            let orphans = others.filter(|place| jobs.presence.has_died(place.instance));
            orphans.map(|place| adopt(File::open(db, place)?, &auth, instance)).collect::<Result<Vec<_>, _>>()
        });
        for (job, run) in recovered.await.unwrap_or_default() {
            if let Some(run) = run {
                self.launch(run, None);
            } else {
                tracing::warn!(job_id = job.id, project = job.project, "a job was interrupted");
                self.interrupted.fetch_add(1, Relaxed);
                self.publish(Event::of_state(job));
            }
        }
    }

    /// Tells subscribers, once the project is within its bounds again.
    pub(super) async fn announce_end(&self, job: Summary) {
        _ = self.evict(job.project.clone()).await;
        self.publish(Event::of_state(job));
    }

    async fn sweep(&self) -> Result<(), ApiError> {
        for project in self.db.read(|db| table::projects(db)).await? {
            while self.evict(project.clone()).await? == table::EVICTED_AT_ONCE {}
        }
        Ok(())
    }

    async fn evict(&self, project: String) -> Result<usize, ApiError> {
        let (keep, before_ms) = (self.config.jobs.max_jobs_per_project.get(), now_ms() - self.retention_ms());
        let evicted = self.db.write(move |db| table::evict(db, &project, keep, before_ms)).await?;
        if evicted > 0 {
            self.db.scrub_soon();
        }
        Ok(evicted)
    }

    fn retention_ms(&self) -> i64 {
        (self.config.jobs.retention_days * time::DAY_MS as f64) as i64
    }

    /// Starts no more jobs, and gives the running ones a while to finish. The queued ones stay on the disk.
    pub async fn drain_after(self: Arc<Self>, stop: impl Future) {
        stop.await;
        self.desk.closing.cancel();
        self.desk.tasks.close();
        _ = tokio::time::timeout(self.config.server.drain_s.get(), self.desk.tasks.wait()).await;
        self.desk.closed.cancel();
        self.desk.sockets.close();
        _ = tokio::time::timeout(FAREWELL, self.desk.sockets.wait()).await;
    }

    /// The signal that the process is about to end, and a hold that it waits a moment for.
    pub fn last_call(&self) -> (CancellationToken, TaskTrackerToken) {
        (self.desk.closed.clone(), self.desk.sockets.token())
    }
}

fn adopt(mut file: File, auth: &Auth, instance: i64) -> rusqlite::Result<(Summary, Option<Run>)> {
    let why = match (file.summary.state, file.summary.prompt_stored) {
        (_, false) => "the gateway stopped, and the prompt was not stored; submit it again",
        (State::Queued, true) => match auth.restore(&file.mandate()?.badge) {
            Some(caller) => {
                file.assign(instance)?;
                let run = Run::new(&file.summary, file.place.run, Context::new(ids::new("req_"), caller));
                return Ok((file.summary, Some(run)));
            }
            None => "the gateway stopped, and the job's key has since been revoked; a retry continues it",
        },
        _ => "the gateway stopped while the job ran; a retry continues it, and reuses its answers",
    };
    file.finish(State::Interrupted, Some(why.into()), None)?;
    Ok((file.summary, None))
}
