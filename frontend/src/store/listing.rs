//! Reading many jobs, a page at a time. Every filter has an index that is already in order.

use rusqlite::{Connection, Result, ToSql, params_from_iter};

use super::jobs::digest;

/// A page of whole jobs ends once it holds this much.
const PAGE_BYTES: usize = 256 << 10;

#[derive(Debug, Default)]
pub struct Selection {
    pub project: Option<String>,
    pub state: Option<&'static str>,
    pub mode: Option<&'static str>,
    pub tag: Option<String>,
    /// Bounds on `seq`.
    pub from: i64,
    pub before: Option<i64>,
}

/// A job's parts, as JSON.
pub struct Whole {
    pub seq: i64,
    pub summary: String,
    pub order: String,
    pub result: Option<String>,
}

/// Newest first.
pub fn summaries(db: &Connection, selection: &Selection, limit: usize) -> Result<Vec<(i64, String)>> {
    let tail = format!("ORDER BY seq DESC LIMIT {limit}");
    select(db, selection, &["summary"], &tail, |rows| rows.mapped(|row| Ok((row.get(0)?, row.get(1)?))).collect())
}

/// Oldest first.
pub fn wholes(db: &Connection, selection: &Selection) -> Result<Vec<Whole>> {
    select(db, selection, &["summary", "order", "result"], "ORDER BY seq", |mut rows| {
        let (mut page, mut bytes) = (Vec::new(), 0);
        while let Some(row) = rows.next()? {
            let job = Whole { seq: row.get(0)?, summary: row.get(1)?, order: row.get(2)?, result: row.get(3)? };
            bytes += job.summary.len() + job.order.len() + job.result.as_ref().map_or(0, String::len);
            page.push(job);
            if bytes >= PAGE_BYTES {
                break;
            }
        }
        Ok(page)
    })
}

fn select<T>(
    db: &Connection,
    selection: &Selection,
    parts: &[&str],
    tail: &str,
    read: impl FnOnce(rusqlite::Rows) -> Result<T>,
) -> Result<T> {
    fn given(value: &Option<impl ToSql>) -> Option<&dyn ToSql> {
        value.as_ref().map(|value| value as &dyn ToSql)
    }
    let Selection { project, state, mode, tag, from, before } = selection;
    let tag = tag.as_ref().map(|tag| digest(project.as_deref(), tag));
    let conditions = [
        ("seq >= ?", Some(from as &dyn ToSql)),
        ("seq < ?", given(before)),
        ("project = ?", given(project)),
        ("state = ?", given(state)),
        ("mode = ?", given(mode)),
        ("tag = ?", given(&tag)),
    ];
    let (conditions, values): (Vec<_>, Vec<_>) =
        conditions.into_iter().filter_map(|(condition, value)| Some((condition, value?))).unzip();
    let part = |name| format!(", (SELECT json FROM job_parts AS p WHERE p.seq = jobs.seq AND part = '{name}')");
    let sql = format!(
        "SELECT seq{} FROM {} WHERE {} {tail}",
        parts.iter().map(part).collect::<String>(),
        if tag.is_some() { "job_tags CROSS JOIN jobs USING (seq)" } else { "jobs" },
        conditions.join(" AND "),
    );
    read(db.prepare_cached(&sql)?.query(params_from_iter(values))?)
}
