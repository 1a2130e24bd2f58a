//! The table of keys.

use jiff::Timestamp;
use rusqlite::{Connection, Result, params};
use serde::{Deserialize, Serialize};

use crate::time;

pub type Hash = [u8; 32];

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Key {
    pub name: String,
    pub project: String,
    pub admin: bool,
    /// May use a borrowed login, as the key that `capctl up` makes may.
    pub owner: bool,
    pub created_at: Timestamp,
    pub revoked_at: Option<Timestamp>,
}

/// Oldest first, the revoked included.
pub fn all(db: &Connection) -> Result<Vec<(Hash, Key)>> {
    let mut query = db.prepare("SELECT * FROM keys ORDER BY id")?;
    let rows = query.query_map([], |row| {
        let key = Key {
            name: row.get("name")?,
            project: row.get("project")?,
            admin: row.get("admin")?,
            owner: row.get("owner")?,
            created_at: time::from_ms(row.get("created_at")?),
            revoked_at: row.get::<_, Option<i64>>("revoked_at")?.map(time::from_ms),
        };
        Ok((row.get("hash")?, key))
    })?;
    rows.collect()
}

/// False if a live key has that name.
pub fn insert(db: &Connection, hash: &Hash, key: &Key) -> Result<bool> {
    let inserted = db.execute(
        "INSERT INTO keys (name, project, hash, admin, owner, created_at) VALUES (?, ?, ?, ?, ?, ?)
         ON CONFLICT DO NOTHING",
        params![key.name, key.project, hash, key.admin, key.owner, key.created_at.as_millisecond()],
    )?;
    Ok(inserted > 0)
}

/// False if no live key has that name.
pub fn revoke(db: &Connection, name: &str, at_ms: i64) -> Result<bool> {
    Ok(db.execute("UPDATE keys SET revoked_at = ? WHERE name = ? AND revoked_at IS NULL", params![at_ms, name])? > 0)
}
