//! The table of what the owner has been told.

use std::collections::BTreeMap;

use rusqlite::{Connection, Result};

pub fn all(db: &Connection) -> Result<BTreeMap<String, String>> {
    db.prepare("SELECT subject, state FROM notices")?.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?.collect()
}

pub fn set(db: &Connection, subject: &str, state: &str) -> Result<()> {
    db.execute("REPLACE INTO notices VALUES (?, ?)", [subject, state]).map(drop)
}
