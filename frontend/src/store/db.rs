//! A database and its thread.

use std::{
    sync::{
        Arc,
        atomic::Ordering::Relaxed,
        mpsc::{self, RecvTimeoutError},
    },
    time::{Duration, Instant},
};

use capitoline_host::alert;
use rusqlite::Connection;
use tokio::sync::oneshot;

use super::chores::Chores;
use crate::error::{ApiError, Code};

type Work = Box<dyn FnOnce(&mut Connection) + Send>;

#[derive(Clone)]
pub struct Db {
    queue: mpsc::Sender<Work>,
    chores: Arc<Chores>,
}

impl Db {
    pub(super) fn start(connection: Connection) -> Self {
        let ((queue, work), chores) = (mpsc::channel(), Arc::new(Chores::new()));
        let db = Self { queue, chores: chores.clone() };
        std::thread::spawn(move || serve(connection, &work, &chores));
        db
    }

    /// Whether the last write succeeded. After a failure, the disk is tried again every second.
    pub fn is_writable(&self) -> bool {
        !self.chores.failing.load(Relaxed)
    }

    pub async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, ApiError> {
        let (done, result) = oneshot::channel();
        _ = self.queue.send(Box::new(move |connection| drop(done.send(work(connection).inspect_err(complain)))));
        let unavailable = || Code::StorageUnavailable.because("the gateway's storage is failing; its log says why");
        result.await.ok().and_then(Result::ok).ok_or_else(unavailable)
    }

    /// One transaction, which is on the disk when this returns. It runs even if the caller stops waiting.
    pub async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, ApiError> {
        let chores = self.chores.clone();
        self.read(move |connection| chores.watch(connection, |connection| commit(connection, work))).await
    }

    /// A [`write`](Self::write) that deletes text. The text is then in none of the database's files or, while another
    /// process reads them, as soon as that has finished.
    pub async fn erase<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, ApiError> {
        let chores = self.chores.clone();
        self.read(move |connection| {
            let before = connection.total_changes();
            let value = chores.watch(connection, |connection| commit(connection, work))?;
            if connection.total_changes() != before {
                chores.unscrubbed.store(true, Relaxed);
                chores.run(connection);
            }
            Ok(value)
        })
        .await
    }

    /// Within a second, does for the writes so far what [`erase`](Self::erase) does at once.
    pub fn scrub_soon(&self) {
        let chores = self.chores.clone();
        _ = self.queue.send(Box::new(move |_| chores.unscrubbed.store(true, Relaxed)));
    }

    /// A [`note`](Self::note) whose result is waited for. It spares the caller the time that the disk takes.
    pub async fn write_unsynced<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, ApiError> {
        let chores = self.chores.clone();
        self.read(move |connection| chores.watch(connection, |connection| work(connection))).await
    }

    /// A write that no one waits for. It survives a crash of the daemon, though perhaps not of the host.
    pub fn note(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<()> + Send + 'static) {
        let chores = self.chores.clone();
        _ = self.queue.send(Box::new(move |connection| {
            _ = chores.watch(connection, |connection| work(connection)).inspect_err(complain);
        }));
    }

    /// Waits for the writes queued so far.
    pub async fn settle(&self) {
        _ = self.read(|_| Ok(())).await;
    }
}

fn serve(mut connection: Connection, queue: &mpsc::Receiver<Work>, chores: &Chores) {
    let mut due = Instant::now() + Chores::EVERY;
    loop {
        let patience = if chores.pending() { due.saturating_duration_since(Instant::now()) } else { Duration::MAX };
        match queue.recv_timeout(patience) {
            Ok(work) => work(&mut connection),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        if Instant::now() >= due {
            chores.run(&connection);
            due = Instant::now() + Chores::EVERY;
        }
    }
}

fn commit<T>(
    connection: &mut Connection,
    work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
) -> rusqlite::Result<T> {
    connection.pragma_update(None, "synchronous", "FULL")?;
    let result = connection.transaction().and_then(|transaction| {
        let value = work(&transaction)?;
        transaction.commit().map(|()| value)
    });
    connection.pragma_update(None, "synchronous", "NORMAL")?;
    result
}

fn complain(error: &rusqlite::Error) {
    tracing::error!(message_id = alert::DATABASE_FAILED, "the database failed: {error}");
}
