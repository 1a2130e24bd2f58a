//! The table of model calls.

use std::collections::HashMap;

use capitoline_proto::Tokens;
use rusqlite::{Connection, Result, params};

use crate::ask::progress::Stage;

#[derive(Debug, Clone)]
pub struct Row {
    pub at_ms: i64,
    pub request_id: String,
    pub caller: String,
    pub project: String,
    pub provider: String,
    pub model: String,
    pub cli_model_id: Option<String>,
    /// `ok`, `cancelled` or an error's code.
    pub outcome: &'static str,
    pub duration_ms: i64,
    pub tokens: Tokens,
    pub usd: Option<f64>,
    pub deliberation_id: Option<String>,
    pub job_id: Option<String>,
    pub stage: Option<Stage>,
}

pub fn insert(db: &Connection, row: &Row) -> Result<()> {
    let mut insert = db.prepare_cached(
        "INSERT INTO usage (at_ms, request_id, caller, project, provider, model, cli_model_id, outcome, duration_ms,
                            input, cached, output, reasoning, usd, deliberation_id, job_id, stage)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    )?;
    // Bounded, so that no vendor's nonsense can overflow a sum.
    let count = |tokens: u64| u32::try_from(tokens).unwrap_or(u32::MAX);
    insert.execute(params![
        row.at_ms,
        row.request_id,
        row.caller,
        row.project,
        row.provider,
        row.model,
        row.cli_model_id,
        row.outcome,
        row.duration_ms,
        count(row.tokens.input),
        count(row.tokens.cached),
        count(row.tokens.output),
        count(row.tokens.reasoning),
        row.usd,
        row.deliberation_id,
        row.job_id,
        row.stage.map(|stage| stage.to_string()),
    ])?;
    Ok(())
}

pub fn calls_by_caller(db: &Connection, since_ms: i64) -> Result<HashMap<(String, String), u32>> {
    let mut query = db.prepare(
        "SELECT caller, project, count(*) FROM usage
         WHERE at_ms >= ? AND outcome NOT IN ('model_unavailable', 'auth_expired', 'forbidden') GROUP BY 1, 2",
    )?;
    query.query_map([since_ms], |row| Ok(((row.get(0)?, row.get(1)?), row.get(2)?)))?.collect()
}

/// When each call to a model that succeeded began, oldest first.
pub fn successes(db: &Connection, model: &str, since_ms: i64) -> Result<Vec<i64>> {
    let mut query =
        db.prepare("SELECT at_ms FROM usage WHERE at_ms >= ? AND model = ? AND outcome = 'ok' ORDER BY 1")?;
    query.query_map(params![since_ms, model], |row| row.get(0))?.collect()
}
