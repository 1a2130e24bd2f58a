//! The table of stored responses. Each row holds one turn, so deleting a turn leaves no copy of it in a later one.

use rusqlite::{Connection, OptionalExtension, Result, params};

pub struct Turn {
    pub previous_id: Option<String>,
    /// The request's own items, as JSON.
    pub input: String,
    /// As the client got it.
    pub response: String,
}

impl Turn {
    pub fn bytes(&self) -> usize {
        self.input.len() + self.response.len()
    }
}

/// The rows that a caller may see.
#[derive(Clone)]
pub struct View {
    /// With none, every project's.
    pub project: Option<String>,
    /// Older rows have expired, even if they are not yet removed.
    pub since_ms: i64,
}

const IN_VIEW: &str = "id = ?1 AND project = coalesce(?2, project) AND created_ms >= ?3";

pub fn get(db: &Connection, view: &View, id: &str) -> Result<Option<Turn>> {
    db.prepare_cached(&format!("SELECT previous_id, input, response FROM responses WHERE {IN_VIEW}"))?
        .query_row(params![id, view.project, view.since_ms], |row| {
            Ok(Turn { previous_id: row.get(0)?, input: row.get(1)?, response: row.get(2)? })
        })
        .optional()
}

/// The job that was kept of the council that gave a response.
pub fn job_of(db: &Connection, view: &View, id: &str) -> Result<Option<String>> {
    let select = format!("SELECT response ->> '$.capitoline.council.jobId' FROM responses WHERE {IN_VIEW}");
    db.query_row(&select, params![id, view.project, view.since_ms], |row| row.get(0)).optional().map(Option::flatten)
}

/// Whether there was such a row.
pub fn delete(db: &Connection, view: &View, id: &str) -> Result<bool> {
    Ok(db.execute(&format!("DELETE FROM responses WHERE {IN_VIEW}"), params![id, view.project, view.since_ms])? > 0)
}

pub fn expire(db: &Connection, before_ms: i64) -> Result<()> {
    db.execute("DELETE FROM responses WHERE created_ms < ?", [before_ms]).map(drop)
}

pub fn has_room(db: &Connection, project: &str, bytes: usize, limit: usize) -> Result<bool> {
    let mut select = db.prepare_cached("SELECT bytes FROM response_totals WHERE project = ?")?;
    let used: Option<i64> = select.query_row([project], |row| row.get(0)).optional()?;
    Ok(used.unwrap_or_default() as usize + bytes <= limit)
}

pub fn insert(db: &Connection, id: &str, project: &str, now_ms: i64, turn: Turn) -> Result<()> {
    let insert = "INSERT INTO responses (id, project, created_ms, previous_id, bytes, input, response) \
                  VALUES (?, ?, ?, ?, ?, ?, ?)";
    let bytes = turn.bytes() as i64;
    // By value, so that the text is freed once SQLite has its copy, and before it makes another.
    let row = (id, project, now_ms, turn.previous_id, bytes, turn.input, turn.response);
    db.prepare_cached(insert)?.execute(row).map(drop)
}
