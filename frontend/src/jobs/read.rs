//! Reading jobs: one, a page, or all.

use futures_util::{Stream, stream};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{
    Job, Jobs, State, Summary,
    file::{File, Mandate},
    not_found,
};
use crate::{
    ask::{progress::Progress, report::Report},
    auth::Caller,
    deliberate::consult::Mode,
    error::{ApiError, Code},
    store::{
        jobs::{self as table, decode},
        listing::{self, Selection, Whole},
    },
    time,
};

const PAGE: usize = 50;
const LARGEST_PAGE: usize = 500;

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Filter {
    pub state: Option<State>,
    pub tag: Option<String>,
    pub mode: Option<Mode>,
    /// A date or an instant.
    pub since: Option<String>,
    #[schemars(range(min = 1))]
    pub limit: Option<usize>,
    /// An earlier page's `next`.
    pub cursor: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Page {
    /// Newest first.
    pub jobs: Vec<Summary>,
    pub next: Option<String>,
}

impl Jobs {
    pub async fn get(&self, caller: &Caller, id: &str) -> Result<Job, ApiError> {
        self.look_at(caller, id, |file| file.into_job()).await
    }

    /// All but what was asked, which may be megabytes.
    pub(super) async fn outcome(&self, caller: &Caller, id: &str) -> Result<(Summary, Option<Report>), ApiError> {
        self.look_at(caller, id, |file| file.into_outcome()).await
    }

    async fn look_at<T: Send + 'static>(
        &self,
        caller: &Caller,
        id: &str,
        read: fn(File) -> rusqlite::Result<T>,
    ) -> Result<T, ApiError> {
        let (owned, scope) = (id.to_owned(), caller.scope().map(String::from));
        let job = self.db.read(move |db| {
            // One view of all its parts, whatever another instance writes meanwhile.
            let view = db.transaction_with_behavior(rusqlite::TransactionBehavior::Deferred)?;
            File::find(&view, &owned, scope.as_deref())?.map(read).transpose()
        });
        job.await?.ok_or_else(|| not_found(id))
    }

    /// All that a running job has reported, if this instance runs it.
    pub async fn progress(&self, caller: &Caller, id: &str) -> Result<Vec<Progress>, ApiError> {
        let (owned, scope) = (id.to_owned(), caller.scope().map(String::from));
        let place = self.db.read(move |db| table::find(db, &owned, scope.as_deref())).await?;
        Ok(self.desk.progress(place.ok_or_else(|| not_found(id))?.run))
    }

    pub async fn list(&self, caller: &Caller, filter: Filter) -> Result<Page, ApiError> {
        let limit = filter.limit.unwrap_or(PAGE).min(LARGEST_PAGE);
        if limit == 0 {
            return Err(ApiError::field("limit", "it must be at least 1"));
        }
        let before = filter.cursor.map(|cursor| cursor.parse()).transpose();
        let selection = Selection {
            state: filter.state.map(Into::into),
            mode: filter.mode.map(Into::into),
            tag: filter.tag,
            before: before.map_err(|_| ApiError::field("cursor", "expected the `next` of an earlier page"))?,
            ..visible(caller, filter.since.as_deref())?
        };
        let rows = self.db.read(move |db| listing::summaries(db, &selection, limit + 1)).await?;
        let jobs = rows.iter().take(limit).map(|(_, json)| decode(json)).collect::<Result<_, _>>();
        Ok(Page { jobs: jobs.map_err(damaged)?, next: (rows.len() > limit).then(|| rows[limit - 1].0.to_string()) })
    }

    /// Every job whole, oldest first, as lines of JSON. It reads a little at a time, and other work goes on between.
    pub fn export(
        &self,
        caller: &Caller,
        since: Option<&str>,
    ) -> Result<impl Stream<Item = Result<Vec<u8>, ApiError>> + use<>, ApiError> {
        Ok(stream::try_unfold((self.db.clone(), visible(caller, since)?), async |(db, selection)| {
            let (page, selection) = db.read(|db| Ok((listing::wholes(db, &selection)?, selection))).await?;
            let Some(from) = page.last().map(|last| last.seq + 1) else { return Ok(None) };
            let mut lines = Vec::new();
            page.iter().try_for_each(|job| write_line(&mut lines, job)).map_err(damaged)?;
            Ok(Some((lines, (db, Selection { from, ..selection }))))
        }))
    }

    /// Of all projects.
    pub async fn count(&self) -> Result<i64, ApiError> {
        self.db.read(|db| table::count(db)).await
    }
}

fn visible(caller: &Caller, since: Option<&str>) -> Result<Selection, ApiError> {
    let since = since.map(time::parse).transpose().map_err(|why| ApiError::field("since", why))?;
    let from = since.map_or(0, |since| since.as_millisecond() * 1000);
    Ok(Selection { project: caller.scope().map(String::from), from, ..Selection::default() })
}

fn write_line(lines: &mut Vec<u8>, job: &Whole) -> serde_json::Result<()> {
    let (summary, Mandate { order, .. }) = (serde_json::from_str(&job.summary)?, serde_json::from_str(&job.order)?);
    let result = job.result.as_deref().map(serde_json::from_str::<&RawValue>).transpose()?;
    serde_json::to_writer(&mut *lines, &Job::new(summary, order, result))?;
    lines.push(b'\n');
    Ok(())
}

fn damaged<E>(_: E) -> ApiError {
    Code::StorageUnavailable.because("a stored job is damaged; restore the records database from a backup")
}
