//! The calls of one deliberation or job.

use jiff::Timestamp;
use rusqlite::{Connection, Result, Row, params};
use schemars::JsonSchema;
use serde::Serialize;

use crate::time;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Call {
    #[schemars(with = "String")]
    pub at: Timestamp,
    pub request_id: String,
    pub caller: String,
    pub project: String,
    pub provider: String,
    pub model: String,
    pub cli_model_id: Option<String>,
    pub outcome: String,
    pub ms: i64,
    pub usd: Option<f64>,
    pub tokens: CallTokens,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub job_id: Option<String>,
    /// `answers`, `rankings`, `debate` or `synthesis`.
    pub stage: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct CallTokens {
    pub input: i64,
    pub cached: i64,
    pub output: i64,
    pub reasoning: i64,
    pub total: i64,
}

/// In the order of their starts, and of one project or all.
pub fn of(db: &Connection, id: &str, scope: Option<&str>) -> Result<Vec<Call>> {
    let mut query = db.prepare_cached(
        "SELECT *, input + output + reasoning AS total FROM usage
         WHERE (deliberation_id = ?1 OR job_id = ?1) AND (?2 IS NULL OR project = ?2) ORDER BY +at_ms, id",
    )?;
    query.query_map(params![id, scope], call)?.collect()
}

fn call(row: &Row) -> Result<Call> {
    let tokens = CallTokens {
        input: row.get("input")?,
        cached: row.get("cached")?,
        output: row.get("output")?,
        reasoning: row.get("reasoning")?,
        total: row.get("total")?,
    };
    Ok(Call {
        at: time::from_ms(row.get("at_ms")?),
        request_id: row.get("request_id")?,
        caller: row.get("caller")?,
        project: row.get("project")?,
        provider: row.get("provider")?,
        model: row.get("model")?,
        cli_model_id: row.get("cli_model_id")?,
        outcome: row.get("outcome")?,
        ms: row.get("duration_ms")?,
        usd: row.get("usd")?,
        tokens,
        job_id: row.get("job_id")?,
        stage: row.get("stage")?,
    })
}
