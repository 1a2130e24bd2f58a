//! Sums over the table of model calls.

use std::collections::BTreeMap;

use jiff::Timestamp;
use rusqlite::{Connection, Result, Row, params, types::FromSql};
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
        select.rows("caller, sum(calls), sum(input), sum(output + reasoning)", "GROUP BY 1", since(1), |row| {
            Ok(ByCaller {
                caller: row.get(0)?,
                calls: row.get(1)?,
                input_tokens: row.get(2)?,
                output_tokens: row.get(3)?,
            })
        })?;
    // A call that failed before any model answered says nothing of where an alias points.
    let answered = "WHERE answered GROUP BY 1, 2 ORDER BY 1, 4";
    let columns = "model, nullif(cli_model_id, ''), sum(calls), min(first_ms), max(last_ms)";
    let models = select.rows(columns, answered, since(7), |row| {
        let (first_at, last_at) = (time::from_ms(row.get(3)?), time::from_ms(row.get(4)?));
        Ok(ByModel { model: row.get(0)?, cli_model_id: row.get(1)?, calls: row.get(2)?, first_at, last_at })
    })?;
    let mut usage: BTreeMap<_, _> = select.totals("project", since(u32::MAX))?.into_iter().collect();
    if let Some(own) = scope {
        usage.entry(own.into()).or_insert(Totals { usd: Some(0.0), ..Totals::default() });
    }
    Ok(Report { callers, models, project: project.into(), usage })
}

/// One sum, and three ways to split it.
pub struct Breakdown {
    pub total: Totals,
    pub by_day: Vec<(i64, Totals)>,
    pub by_model: Vec<(String, Totals)>,
    pub by_caller: Vec<(String, Totals)>,
}

/// Over one project or all, from a UTC day on. Days count from 1970.
pub fn breakdown(db: &Connection, scope: Option<&str>, first_day: i64) -> Result<Breakdown> {
    let (select, since) = (Select { db, scope }, first_day * DAY_MS);
    Ok(Breakdown {
        total: select.totals::<String>("'all'", since)?.pop().unwrap_or_default().1,
        by_day: select.totals("day", since)?,
        by_model: select.totals("model", since)?,
        by_caller: select.totals("caller", since)?,
    })
}

fn totals<K: FromSql>(row: &Row) -> Result<(K, Totals)> {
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
    fn totals<K: FromSql>(&self, key: &'static str, since_ms: i64) -> Result<Vec<(K, Totals)>> {
        let sums = "sum(consultations), sum(calls), sum(input), sum(cached), sum(output), sum(reasoning),
                    sum(input + output + reasoning), sum(duration_ms), sum(usd), sum(unpriced)";
        self.rows(&format!("{key}, {sums}"), "GROUP BY 1", since_ms, totals)
    }

    /// Whole days come from their sums, and the part of a day before them from its calls.
    fn rows<T>(&self, columns: &str, rest: &str, since_ms: i64, read: fn(&Row) -> Result<T>) -> Result<Vec<T>> {
        let sql = format!(
            "SELECT {columns} FROM (
                 SELECT * FROM usage_singly
                 WHERE first_ms >= ?1 AND first_ms < ?2 * {DAY_MS} AND (?3 IS NULL OR project = ?3)
                 UNION ALL SELECT 0, * FROM usage_days WHERE day >= ?2 AND (?3 IS NULL OR project = ?3)
             ) {rest}"
        );
        let first_whole_day = (since_ms + DAY_MS - 1).div_euclid(DAY_MS);
        self.db.prepare_cached(&sql)?.query_map(params![since_ms, first_whole_day, self.scope], read)?.collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_that_starts_in_the_middle_of_a_day_counts_each_call_once() {
        let db = Connection::open_in_memory().unwrap();
        db.execute_batch(crate::store::USAGE_MIGRATIONS[0]).unwrap();
        let insert = "INSERT INTO usage (at_ms, request_id, caller, project, provider, model, outcome, duration_ms,
                                         input, cached, output, reasoning, usd, job_id)
                      VALUES (?, '', 'c', 'p', '', 'm', 'ok', 1, 10, 0, 1, 0, ?, ?)";
        let calls = [(99, Some(8.0), "a"), (100, Some(1.0), "b"), (DAY_MS, None, "b"), (DAY_MS + 1, Some(2.0), "c")];
        for (at_ms, usd, job) in calls {
            db.execute(insert, params![at_ms, usd, job]).unwrap();
        }
        let sums = |days| {
            let own = &report(&db, "p", Some("p"), days, DAY_MS + 100).unwrap().usage["p"];
            (own.calls, own.consultations, own.input, own.usd, own.unpriced_calls)
        };
        assert_eq!([sums(Some(1)), sums(None)], [(3, 2, 30, Some(3.0), 1), (4, 3, 40, Some(11.0), 1)]);
    }
}
