//! The table of keys.

use jiff::Timestamp;
use rusqlite::{Connection, Result, params};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::time;

pub type Hash = [u8; 32];

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Key {
    pub name: String,
    pub project: String,
    pub admin: bool,
    /// May use a borrowed login, as the key that `capctl up` makes may.
    pub owner: bool,
    #[serde(flatten)]
    pub limits: KeyLimits,
    #[schemars(with = "String")]
    pub created_at: Timestamp,
    #[schemars(with = "Option<String>")]
    pub revoked_at: Option<Timestamp>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct KeyLimits {
    #[schemars(with = "Option<String>")]
    pub expires_at: Option<Timestamp>,
    /// Patterns for the names that it may ask; with none, any.
    pub models: Option<Vec<String>>,
    /// Model calls in a UTC day.
    pub daily_limit: Option<u32>,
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
            limits: KeyLimits {
                expires_at: row.get::<_, Option<i64>>("expires_at")?.map(time::from_ms),
                // A list that cannot be read allows nothing.
                models: row
                    .get::<_, Option<String>>("models")?
                    .map(|json| serde_json::from_str(&json).unwrap_or_default()),
                daily_limit: row.get("daily_limit")?,
            },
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
    Ok(inserted > 0 && limit(db, &key.name, &key.limits)?)
}

/// False if no live key has that name.
pub fn limit(db: &Connection, name: &str, limits: &KeyLimits) -> Result<bool> {
    let expires_at = limits.expires_at.map(|at| at.as_millisecond());
    let models = limits.models.as_ref().map(|models| serde_json::json!(models).to_string());
    let sql = "UPDATE keys SET expires_at = ?, models = ?, daily_limit = ? WHERE name = ? AND revoked_at IS NULL";
    Ok(db.execute(sql, params![expires_at, models, limits.daily_limit, name])? > 0)
}

/// False if no live key has that name.
pub fn revoke(db: &Connection, name: &str, at_ms: i64) -> Result<bool> {
    Ok(db.execute("UPDATE keys SET revoked_at = ? WHERE name = ? AND revoked_at IS NULL", params![at_ms, name])? > 0)
}
