//! The table of model calls.

use capitoline_proto::Tokens;
use rusqlite::{Connection, Result, params};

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
    pub deliberation_id: Option<String>,
}

pub fn insert(db: &Connection, row: &Row) -> Result<()> {
    let mut insert = db.prepare_cached(
        "INSERT INTO usage (at_ms, request_id, caller, project, provider, model, cli_model_id, outcome, duration_ms,
                            input, cached, output, reasoning, deliberation_id)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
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
        row.deliberation_id,
    ])?;
    Ok(())
}
