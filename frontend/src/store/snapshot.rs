//! Copies of a database, for backups.

use std::path::Path;

use rusqlite::{Connection, OpenFlags};

#[derive(Debug, thiserror::Error)]
pub enum Unfit {
    #[error("it is damaged: {0}")]
    Damaged(String),
    #[error("a later release of Capitoline wrote it; upgrade")]
    Newer,
}

impl From<rusqlite::Error> for Unfit {
    fn from(error: rusqlite::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}

/// Fills the empty file `copy` with the database as it is at one moment, and holds up no writer.
pub fn take(database: &Path, copy: &Path) -> rusqlite::Result<()> {
    // As bytes, since a path need not be UTF-8.
    open(database)?.execute("VACUUM INTO CAST(? AS TEXT)", [copy.as_os_str().as_encoded_bytes()]).map(drop)
}

/// Whether a gateway that knows these migration steps could open the copy, and read all of it.
pub fn check(copy: &Path, steps: &[&str]) -> Result<(), Unfit> {
    let db = open(copy)?;
    let version: u32 = db.pragma_query_value(None, "user_version", |row| row.get(0))?;
    if version as usize > steps.len() {
        return Err(Unfit::Newer);
    }
    match db.query_row("PRAGMA integrity_check(1)", [], |row| row.get::<_, String>(0))? {
        verdict if verdict != "ok" => Err(Unfit::Damaged(verdict)),
        _ if version == 0 => Err(Unfit::Damaged("it holds none of Capitoline's tables".into())),
        _ => Ok(()),
    }
}

fn open(path: &Path) -> rusqlite::Result<Connection> {
    Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)
}
