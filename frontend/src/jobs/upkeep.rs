//! What happens with no one asking: the rounds of recovery and retention, and the end of the process.

use std::{sync::Arc, time::Duration};

use tokio::time::Instant;
use tokio_util::{sync::CancellationToken, task::task_tracker::TaskTrackerToken};

use super::Jobs;
use crate::auth::Auth;

const TICK: Duration = Duration::from_secs(1);
/// For WebSockets to close, at the end of the process.
const FAREWELL: Duration = Duration::from_secs(1);

impl Jobs {
    /// Runs for ever. A failure has been logged, and is tried again.
    pub async fn tend(self: Arc<Self>, auth: Arc<Auth>) {
        let mut sweep_due = Instant::now();
        loop {
            tokio::time::sleep(TICK).await;
            self.recover(&auth).await;
            if self.presence.is_writer() && Instant::now() >= sweep_due && self.sweep().await.is_ok() {
                sweep_due = Instant::now() + self.sweep_every();
            }
        }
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
