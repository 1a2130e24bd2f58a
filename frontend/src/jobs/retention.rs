//! Removing a project's finished jobs once they are too old or too many.

use std::time::Duration;

use capitoline_host::now_ms;

use super::{Event, Jobs, Summary};
use crate::{error::ApiError, store::jobs as table, time};

const SWEEP_EVERY_MS: i64 = 60_000;

impl Jobs {
    /// Tells subscribers, once the project is within its bounds again.
    pub(super) async fn announce_end(&self, job: Summary) {
        _ = self.evict(job.project.clone()).await;
        self.publish(Event::of_state(job));
    }

    pub(super) async fn sweep(&self) -> Result<(), ApiError> {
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

    pub(super) fn sweep_every(&self) -> Duration {
        Duration::from_millis(self.retention_ms().min(SWEEP_EVERY_MS) as u64)
    }
}
