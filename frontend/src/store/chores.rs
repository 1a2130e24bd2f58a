//! What a database's thread does of its own accord, until it succeeds.

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Duration,
};

use rusqlite::{Connection, Result};

/// How long a write waits for another process's.
const PATIENCE: Duration = Duration::from_secs(5);

pub struct Chores {
    /// The last write failed.
    pub failing: AtomicBool,
    /// The log may hold old copies of deleted rows.
    pub unscrubbed: AtomicBool,
}

impl Chores {
    pub const EVERY: Duration = Duration::from_secs(1);

    /// The last process may have died between a deletion and its scrub.
    pub fn new() -> Self {
        Self { failing: false.into(), unscrubbed: true.into() }
    }

    pub fn pending(&self) -> bool {
        self.failing.load(Relaxed) || self.unscrubbed.load(Relaxed)
    }

    pub fn run(&self, connection: &Connection) {
        if self.unscrubbed.swap(false, Relaxed) && scrub(connection) != Ok(true) {
            self.unscrubbed.store(true, Relaxed);
        }
        if self.failing.load(Relaxed) && probe(connection).is_ok() {
            tracing::info!("the database can be written again");
            self.failing.store(false, Relaxed);
        }
    }

    /// Runs a write, and learns from it. One that changed nothing says nothing of the disk.
    pub fn watch<T>(&self, connection: &mut Connection, write: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        let before = connection.total_changes();
        let result = write(connection);
        if result.is_err() || connection.total_changes() != before {
            self.failing.store(result.is_err(), Relaxed);
        }
        result
    }
}

/// Moves the log into the database and empties it. A reader such as a backup prevents that, and is not waited for.
fn scrub(connection: &Connection) -> Result<bool> {
    connection.busy_timeout(Duration::ZERO)?;
    let blocked = connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get::<_, bool>(0));
    connection.busy_timeout(PATIENCE)?;
    blocked.map(|blocked| !blocked)
}

/// Large enough not to fit in the room that a failed write has left behind.
fn probe(connection: &Connection) -> Result<()> {
    connection.execute_batch("CREATE TABLE IF NOT EXISTS probe AS SELECT zeroblob(262144); DROP TABLE probe")
}
