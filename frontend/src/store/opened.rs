//! Opening a database.

use std::path::{Path, PathBuf};

use capitoline_host::{Context, Fault, process::create_private_dir};
use rusqlite::{Connection, TransactionBehavior};
use rusqlite_migration::{M, MigrationDefinitionError, Migrations};

use super::Db;

/// Open and migrated, with no thread yet: the frontend confines itself in between.
pub struct Opened {
    connection: Connection,
    path: PathBuf,
}

impl Opened {
    pub fn new(path: &Path, steps: &[&'static str]) -> Result<Self, Fault> {
        Self::with(path, steps, "")
    }

    /// For people's text, which [`Db::erase`] must be able to remove. The page size is that of the tables' padding.
    pub fn for_text(path: &Path, steps: &[&'static str]) -> Result<Self, Fault> {
        let settings = "PRAGMA page_size = 1024; PRAGMA wal_autocheckpoint = 4000; \
                        PRAGMA secure_delete = ON; PRAGMA foreign_keys = ON";
        Self::with(path, steps, settings)
    }

    fn with(path: &Path, steps: &[&'static str], own_settings: &str) -> Result<Self, Fault> {
        path.parent().map(create_private_dir).transpose()?;
        let action = format!("open {}", path.display());
        let mut connection = Connection::open(path).cannot(&action)?;
        // The log grows for as long as anyone reads, as a backup does, and with no limit it would stay that large.
        let settings = "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 8388608; \
                        PRAGMA synchronous = NORMAL; PRAGMA temp_store = MEMORY";
        connection.execute_batch(own_settings).and_then(|()| connection.execute_batch(settings)).cannot(&action)?;
        // Another instance may write too, and a transaction that began by reading could not wait for it.
        connection.set_transaction_behavior(TransactionBehavior::Immediate);
        connection.set_prepared_statement_cache_capacity(64);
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
        files(&self.beside(""))
    }

    /// The database's real path, with a suffix.
    pub fn beside(&self, suffix: &str) -> PathBuf {
        suffixed(&self.path.canonicalize().unwrap_or_else(|_| self.path.clone()), suffix)
    }

    pub fn start(self) -> Db {
        Db::start(self.connection)
    }
}

/// A database, its write-ahead log and the index of that.
pub fn files(database: &Path) -> [PathBuf; 3] {
    ["", "-wal", "-shm"].map(|suffix| suffixed(database, suffix))
}

pub fn suffixed(path: &Path, suffix: &str) -> PathBuf {
    let mut path = path.as_os_str().to_owned();
    path.push(suffix);
    path.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_that_grew_behind_a_reader_shrinks_again() {
        let dir = tempfile::tempdir().unwrap();
        let db = Opened::new(&dir.path().join("db"), &["CREATE TABLE rows (bytes BLOB)"]).unwrap();
        let write =
            |rows| (0..rows).all(|_| db.connection.execute("INSERT INTO rows VALUES (zeroblob(1 << 20))", []).is_ok());
        let log_mb = || db.beside("-wal").metadata().unwrap().len() >> 20;
        let reader = Connection::open(&db.path).unwrap();
        reader.execute_batch("BEGIN; SELECT count(*) FROM rows").unwrap();
        assert!(write(12) && log_mb() >= 12);
        drop(reader);
        assert!(write(2) && log_mb() <= 8);
    }
}
