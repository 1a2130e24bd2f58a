//! The tables of jobs. What a job holds is JSON here, in named parts.

use rusqlite::{Connection, Error, OptionalExtension, Result, params, types::Type};
use serde::{Serialize, de::DeserializeOwned};
use sha2::{Digest, Sha256};

pub const SUMMARY: &str = "summary";
pub const ORDER: &str = "order";
pub const RESULT: &str = "result";
/// The result of the last run, while a retry is under way.
pub const EARLIER: &str = "earlier";
/// The names of all other parts start with this.
pub const MINUTE: &str = "minute/";

/// The most jobs that one transaction evicts, so that other work goes on.
pub const EVICTED_AT_ONCE: usize = 200;

/// Where a job is, and who runs it.
#[derive(Debug, Clone, Copy)]
pub struct Place {
    pub seq: i64,
    pub instance: i64,
    pub run: i64,
}

pub struct New<'a> {
    pub id: &'a str,
    pub project: &'a str,
    pub mode: &'a str,
    pub tags: &'a [String],
    pub idempotency_key: Option<&'a str>,
}

/// With no project, it is the digest that admins look for.
pub(super) fn digest(project: Option<&str>, text: &str) -> [u8; 32] {
    Sha256::digest(format!("{}/{text}", project.unwrap_or_default())).into()
}

/// Gives its `seq`. [`update`] completes the row.
pub fn insert(db: &Connection, job: &New, now_ms: i64) -> Result<i64> {
    let mut insert = db.prepare_cached(
        "INSERT INTO jobs (seq, id, project, mode, idempotency, state, instance, run)
         VALUES (max(?, (SELECT coalesce(max(seq), 0) + 1 FROM jobs)), ?, ?, ?, ?, 'queued', 0, 0)",
    )?;
    let key = job.idempotency_key.map(|key| digest(Some(job.project), key));
    let seq = insert.insert(params![now_ms * 1000, job.id, job.project, job.mode, key])?;
    // The console trims what it looks for.
    let tags = job.tags.iter().flat_map(|tag| [tag.as_str(), tag.trim()]);
    for tag in tags.flat_map(|tag| [digest(Some(job.project), tag), digest(None, tag)]) {
        db.prepare_cached("INSERT OR IGNORE INTO job_tags VALUES (?, ?)")?.execute(params![tag, seq])?;
    }
    Ok(seq)
}

pub fn update(db: &Connection, place: Place, state: &str, finished_ms: Option<i64>) -> Result<()> {
    let mut update =
        db.prepare_cached("UPDATE jobs SET state = ?, finished_ms = ?, instance = ?, run = ? WHERE seq = ?")?;
    update.execute(params![state, finished_ms, place.instance, place.run, place.seq]).map(drop)
}

pub fn delete(db: &Connection, seq: i64) -> Result<()> {
    db.prepare_cached("DELETE FROM jobs WHERE seq = ?")?.execute([seq]).map(drop)
}

fn place(row: &rusqlite::Row) -> Result<Place> {
    Ok(Place { seq: row.get(0)?, instance: row.get(1)?, run: row.get(2)? })
}

pub fn find(db: &Connection, id: &str, scope: Option<&str>) -> Result<Option<Place>> {
    let sql = "SELECT seq, instance, run FROM jobs WHERE id = ?1 AND (?2 IS NULL OR project = ?2)";
    db.prepare_cached(sql)?.query_row(params![id, scope], place).optional()
}

pub fn find_by_key(db: &Connection, project: &str, key: &str) -> Result<Option<Place>> {
    let mut query = db.prepare_cached("SELECT seq, instance, run FROM jobs WHERE idempotency = ?")?;
    query.query_row([digest(Some(project), key)], place).optional()
}

pub fn count_unfinished(db: &Connection, project: &str) -> Result<u32> {
    let sql = "SELECT count(*) FROM jobs WHERE project = ? AND state IN ('queued', 'running')";
    db.prepare_cached(sql)?.query_row([project], |row| row.get(0))
}

/// Oldest first.
pub fn unfinished_of_others(db: &Connection, instance: i64) -> Result<Vec<Place>> {
    let sql = "SELECT seq, instance, run FROM jobs INDEXED BY jobs_by_state
               WHERE state IN ('queued', 'running') AND instance != ? ORDER BY seq";
    db.prepare_cached(sql)?.query_map([instance], place)?.collect()
}

pub fn count(db: &Connection) -> Result<i64> {
    db.query_row("SELECT count(*) FROM jobs", [], |row| row.get(0))
}

/// It leaps along an index from each to the next, where `DISTINCT` would read every job.
pub fn projects(db: &Connection) -> Result<Vec<String>> {
    let sql = "WITH RECURSIVE found(name) AS (
                   SELECT min(project) FROM jobs
                   UNION ALL SELECT (SELECT min(project) FROM jobs WHERE project > name) FROM found WHERE name NOTNULL)
               SELECT name FROM found WHERE name NOTNULL";
    db.prepare(sql)?.query_map([], |row| row.get(0))?.collect()
}

/// Deletes finished jobs beyond the `keep` that finished last, or that finished too long ago. Gives their number.
pub fn evict(db: &Connection, project: &str, keep: u32, before_ms: i64) -> Result<usize> {
    let mut delete = db.prepare_cached(
        "DELETE FROM jobs WHERE seq IN (
             SELECT * FROM (SELECT seq FROM jobs WHERE project = ?1 AND finished_ms IS NOT NULL
                            ORDER BY finished_ms DESC, seq DESC LIMIT ?4 OFFSET ?2)
             UNION ALL SELECT seq FROM jobs WHERE project = ?1 AND finished_ms < ?3
             LIMIT ?4)",
    )?;
    delete.execute(params![project, keep, before_ms, EVICTED_AT_ONCE as i64])
}

pub fn put(db: &Connection, seq: i64, part: &str, value: &impl Serialize) -> Result<()> {
    let json = serde_json::to_string(value).map_err(|error| Error::ToSqlConversionFailure(error.into()))?;
    let mut put = db.prepare_cached(
        "INSERT INTO job_parts (seq, part, json) VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET json = excluded.json",
    )?;
    // By value, so that the text is freed once SQLite has its copy, and before it makes another.
    put.execute((seq, part, json)).map(drop)
}

pub fn get<T: DeserializeOwned>(db: &Connection, seq: i64, part: &str) -> Result<T> {
    let mut query = db.prepare_cached("SELECT json FROM job_parts WHERE seq = ? AND part = ?")?;
    query.query_row(params![seq, part], |row| decode(row.get_ref(0)?.as_str()?))
}

pub fn remove(db: &Connection, seq: i64, part: &str) -> Result<()> {
    db.prepare_cached("DELETE FROM job_parts WHERE seq = ? AND part = ?")?.execute(params![seq, part]).map(drop)
}

pub fn minutes<T: DeserializeOwned>(db: &Connection, seq: i64) -> Result<Vec<T>> {
    let mut query = db.prepare_cached("SELECT json FROM job_parts WHERE seq = ? AND part GLOB 'minute/*'")?;
    query.query_map([seq], |row| decode(row.get_ref(0)?.as_str()?))?.collect()
}

pub fn remove_minutes(db: &Connection, seq: i64) -> Result<()> {
    db.prepare_cached("DELETE FROM job_parts WHERE seq = ? AND part GLOB 'minute/*'")?.execute([seq]).map(drop)
}

/// The parser's own message could quote someone's text, and this one is logged.
pub fn decode<T: DeserializeOwned>(json: &str) -> Result<T> {
    let damaged = |_| Error::FromSqlConversionFailure(0, Type::Text, "a stored job is damaged".into());
    serde_json::from_str(json).map_err(damaged)
}

/// Counts this start. Gives the number of starts so far, and the time of the first.
pub fn count_boot(db: &Connection, now_ms: i64) -> Result<(u32, i64)> {
    let sql = "INSERT INTO volume VALUES (1, 1, ?) ON CONFLICT DO UPDATE SET boots = boots + 1
               RETURNING boots, first_seen";
    db.query_row(sql, [now_ms], |row| Ok((row.get(0)?, row.get(1)?)))
}
