//! The table of pauses.

use std::fmt;

use jiff::Timestamp;
use rusqlite::{Connection, Result, params};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::time;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Pause {
    pub provider: String,
    /// The id that the provider is given, marked if it is used for images. With none, the whole provider.
    pub model: Option<String>,
    /// With none, until an admin lifts it.
    #[schemars(with = "Option<String>")]
    pub until: Option<Timestamp>,
    /// Pauses in a row whose reset time was not known.
    #[serde(skip)]
    pub strikes: u32,
    pub by_admin: bool,
}

impl Pause {
    pub fn stands(&self, now_ms: i64) -> bool {
        self.until.is_none_or(|until| until.as_millisecond() > now_ms)
    }

    pub fn target(&self) -> String {
        self.model.as_ref().map_or_else(|| self.provider.clone(), |model| format!("{}'s {model}", self.provider))
    }

    /// Rounded up, so that a client that waits this long is served.
    pub fn seconds_left(&self) -> Option<i64> {
        self.until.map(|until| (until.as_millisecond() - capitoline_host::now_ms() + 999) / 1000)
    }
}

impl fmt::Display for Pause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let why = if self.by_admin { "by an admin" } else { "because its quota is spent" };
        let length =
            self.seconds_left().map_or("until `capctl resume`".into(), |left| format!("for {}", time::span(left)));
        write!(f, "{} is paused {why}, {length}", self.target())
    }
}

pub fn all(db: &Connection) -> Result<Vec<Pause>> {
    let mut query = db.prepare("SELECT provider, nullif(model, ''), until_ms, strikes, by_admin FROM pauses")?;
    let rows = query.query_map([], |row| {
        let until = row.get::<_, Option<i64>>(2)?.map(time::from_ms);
        Ok(Pause { provider: row.get(0)?, model: row.get(1)?, until, strikes: row.get(3)?, by_admin: row.get(4)? })
    })?;
    rows.collect()
}

/// They are few, and change seldom.
pub fn replace_all(db: &Connection, pauses: &[Pause]) -> Result<()> {
    let transaction = db.unchecked_transaction()?;
    db.execute("DELETE FROM pauses", [])?;
    for Pause { provider, model, until, strikes, by_admin } in pauses {
        let until = until.map(|until| until.as_millisecond());
        db.execute(
            "INSERT INTO pauses VALUES (?, ifnull(?, ''), ?, ?, ?)",
            params![provider, model, until, strikes, by_admin],
        )?;
    }
    transaction.commit()
}
