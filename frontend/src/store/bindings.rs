//! The table that names Cloudflare Access's identities.

use std::collections::BTreeMap;

use rusqlite::{Connection, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Binding {
    pub id: String,
    pub name: String,
    pub project: String,
}

/// By id.
pub fn all(db: &Connection) -> Result<BTreeMap<String, Binding>> {
    let mut query = db.prepare("SELECT id, name, project FROM bindings")?;
    let rows = query
        .query_map([], |row| Ok((row.get(0)?, Binding { id: row.get(0)?, name: row.get(1)?, project: row.get(2)? })))?;
    rows.collect()
}

pub fn set(db: &Connection, Binding { id, name, project }: &Binding) -> Result<()> {
    db.execute("REPLACE INTO bindings (id, name, project) VALUES (?, ?, ?)", [id, name, project]).map(drop)
}

/// False if it was not bound.
pub fn remove(db: &Connection, id: &str) -> Result<bool> {
    Ok(db.execute("DELETE FROM bindings WHERE id = ?", [id])? > 0)
}
