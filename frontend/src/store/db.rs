//! A database and its thread.

use std::{
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
};

use capitoline_host::{Context, Fault, process::create_private_dir};
use rusqlite::Connection;
use rusqlite_migration::{M, MigrationDefinitionError, Migrations};
use tokio::sync::oneshot;

use crate::error::{ApiError, Code};

type Work = Box<dyn FnOnce(&mut Connection) + Send>;

/// Open and migrated, with no thread yet: the frontend confines itself in between.
pub struct Opened {
    connection: Connection,
    path: PathBuf,
}

impl Opened {
    pub fn new(path: &Path, steps: &[&'static str]) -> Result<Self, Fault> {
        path.parent().map(create_private_dir).transpose()?;
        let action = format!("open {}", path.display());
        let mut connection = Connection::open(path).cannot(&action)?;
        let settings = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA temp_store = MEMORY";
        connection.execute_batch(settings).cannot(&action)?;
        match Migrations::new(steps.iter().copied().map(M::up).collect()).to_latest(&mut connection) {
            Err(rusqlite_migration::Error::MigrationDefinition(MigrationDefinitionError::DatabaseTooFarAhead)) => {
                Err("a later release of Capitoline wrote it; upgrade").cannot(&action)
            }
            migrated => migrated.cannot(&action).map(|()| Self { connection, path: path.into() }),
        }
    }

    /// All three exist while the connection is open, so the frontend needs no right to their folder, which may hold
    /// what it must not see.
    pub fn files(&self) -> [PathBuf; 3] {
        let path = self.path.canonicalize().unwrap_or_else(|_| self.path.clone());
        ["", "-wal", "-shm"]
            .map(|suffix| [path.as_os_str(), suffix.as_ref()].into_iter().collect::<std::ffi::OsString>().into())
    }

    pub fn start(mut self) -> Db {
        let (queue, work) = mpsc::channel::<Work>();
        std::thread::spawn(move || work.into_iter().for_each(|work| work(&mut self.connection)));
        Db { queue, writable: Arc::new(AtomicBool::new(true)) }
    }
}

#[derive(Clone)]
pub struct Db {
    queue: mpsc::Sender<Work>,
    writable: Arc<AtomicBool>,
}

impl Db {
    /// Whether the last write succeeded.
    pub fn is_writable(&self) -> bool {
        self.writable.load(Ordering::Relaxed)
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
        let writable = self.writable.clone();
        self.read(move |connection| {
            connection.pragma_update(None, "synchronous", "FULL")?;
            let result = connection.transaction().and_then(|transaction| {
                let value = work(&transaction)?;
                transaction.commit().map(|()| value)
            });
            writable.store(result.is_ok(), Ordering::Relaxed);
            connection.pragma_update(None, "synchronous", "NORMAL")?;
            result
        })
        .await
    }

    /// A write that no one waits for. It survives a crash of the daemon, though perhaps not of the host.
    pub fn note(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<()> + Send + 'static) {
        let writable = self.writable.clone();
        _ = self.queue.send(Box::new(move |connection| {
            writable.store(work(connection).inspect_err(complain).is_ok(), Ordering::Relaxed);
        }));
    }

    /// Waits for the writes queued so far.
    pub async fn settle(&self) {
        _ = self.read(|_| Ok(())).await;
    }
}

fn complain(error: &rusqlite::Error) {
    tracing::error!("the database failed: {error}");
}
