//! Sums over the table of model calls.

use std::collections::BTreeMap;

use jiff::Timestamp;
use rusqlite::{Connection, Result, Row, params};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::time::{self, DAY_MS};

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Report {
    pub callers: Vec<ByCaller>,
    pub models: Vec<ByModel>,
    /// The project of whoever asked.
    pub project: String,
    pub usage: BTreeMap<String, Totals>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ByCaller {
    pub caller: String,
    pub calls: i64,
    pub input_tokens: i64,
    pub output_tokens: i64,
}

/// Two for one name show that an alias has moved.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ByModel {
    pub model: String,
    pub cli_model_id: Option<String>,
    pub calls: i64,
    #[schemars(with = "String")]
    pub first_at: Timestamp,
    #[schemars(with = "String")]
    pub last_at: Timestamp,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Totals {
    pub consultations: i64,
    pub calls: i64,
    pub input: i64,
    pub cached: i64,
    pub output: i64,
    pub reasoning: i64,
    pub total: i64,
    pub ms: i64,
    /// Of the calls that have a price; none if no call has.
    pub usd: Option<f64>,
    pub unpriced_calls: i64,
}

/// Over one project or all, and over `days` or else each part's own span: a day, a week, and all time.
pub fn report(db: &Connection, project: &str, scope: Option<&str>, days: Option<u32>, now_ms: i64) -> Result<Report> {
    let since = |usual: u32| now_ms - i64::from(days.unwrap_or(usual)) * DAY_MS;
    let select = Select { db, scope };
    let callers =
        select.rows("caller, count(*), sum(input), sum(output + reasoning)", "GROUP BY 1", since(1), |row| {
            Ok(ByCaller {
                caller: row.get(0)?,
                calls: row.get(1)?,
                input_tokens: row.get(2)?,
                output_tokens: row.get(3)?,
            })
        })?;
    // A call that failed before any model answered says nothing of where an alias points.
    let answered = "AND (outcome = 'ok' OR cli_model_id IS NOT NULL) GROUP BY 1, 2 ORDER BY 1, 4";
    let models = select.rows("model, cli_model_id, count(*), min(at_ms), max(at_ms)", answered, since(7), |row| {
        let (first_at, last_at) = (time::from_ms(row.get(3)?), time::from_ms(row.get(4)?));
        Ok(ByModel { model: row.get(0)?, cli_model_id: row.get(1)?, calls: row.get(2)?, first_at, last_at })
    })?;
    let sums = "project, count(DISTINCT job_id), count(*), sum(input), sum(cached), sum(output), sum(reasoning),
                sum(input + output + reasoning), sum(duration_ms), sum(usd), count(*) - count(usd)";
    let mut usage: BTreeMap<_, _> = select.rows(sums, "GROUP BY 1", since(u32::MAX), totals)?.into_iter().collect();
    if let Some(own) = scope {
        usage.entry(own.into()).or_insert(Totals { usd: Some(0.0), ..Totals::default() });
    }
    Ok(Report { callers, models, project: project.into(), usage })
}

fn totals(row: &Row) -> Result<(String, Totals)> {
    let totals = Totals {
        consultations: row.get(1)?,
        calls: row.get(2)?,
        input: row.get(3)?,
        cached: row.get(4)?,
        output: row.get(5)?,
        reasoning: row.get(6)?,
        total: row.get(7)?,
        ms: row.get(8)?,
        usd: row.get(9)?,
        unpriced_calls: row.get(10)?,
    };
    Ok((row.get(0)?, totals))
}

struct Select<'a> {
    db: &'a Connection,
    scope: Option<&'a str>,
}

impl Select<'_> {
    fn rows<T>(
        &self,
        columns: &'static str,
        rest: &'static str,
        since_ms: i64,
        read: fn(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let sql = format!("SELECT {columns} FROM usage WHERE at_ms >= ?1 AND (?2 IS NULL OR project = ?2) {rest}");
        self.db.prepare_cached(&sql)?.query_map(params![since_ms, self.scope], read)?.collect()
    }
}

/// The calls of one deliberation, in order, each as a JSON object.
pub fn deliberation(db: &Connection, id: &str) -> Result<Vec<serde_json::Value>> {
    let mut query = db.prepare_cached(
        "SELECT json_object(
             'at', strftime('%FT%H:%M:%fZ', at_ms / 1000.0, 'unixepoch'), 'requestId', request_id, 'caller', caller,
             'project', project, 'provider', provider, 'model', model, 'cliModelId', cli_model_id, 'outcome', outcome,
             'ms', duration_ms, 'usd', usd,
             'tokens', json_object('input', input, 'cached', cached, 'output', output, 'reasoning', reasoning,
                                   'total', input + output + reasoning))
         FROM usage WHERE deliberation_id = ? ORDER BY at_ms, id",
    )?;
    query.query_map([id], |row| Ok(serde_json::from_str(&row.get::<_, String>(0)?).unwrap_or_default()))?.collect()
}
