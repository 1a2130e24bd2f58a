//! One job in the database, inside a transaction.

use rusqlite::{Connection, OptionalExtension, Result};
use serde::{Deserialize, Serialize};

use super::{Job, State, Summary};
use crate::{
    ask::{progress::Stage, report::Report},
    auth::Badge,
    deliberate::{
        Minute,
        consult::{Order, salvage},
    },
    store::jobs::{self as table, EARLIER, MINUTE, New, ORDER, Place, RESULT, SUMMARY},
    time,
};

/// What is to be run, and with whose rights.
#[derive(Serialize, Deserialize)]
pub struct Mandate {
    pub badge: Badge,
    pub order: Order,
}

pub struct File<'a> {
    db: &'a Connection,
    pub place: Place,
    pub summary: Summary,
}

impl<'a> File<'a> {
    /// It is not whole until it has been saved.
    pub fn create(db: &'a Connection, mut summary: Summary, mandate: &Mandate, key: Option<&str>) -> Result<Self> {
        let Summary { id, project, mode, tags, created_at, .. } = &summary;
        let new = New { id, project, mode: mode.into(), tags, idempotency_key: key };
        let seq = table::insert(db, &new, created_at.as_millisecond())?;
        // Lists are dated by `seq`. A council that is stored once it is over keeps the time when it began.
        summary.created_at = time::from_ms(seq / 1000).min(summary.started_at.unwrap_or(jiff::Timestamp::MAX));
        table::put(db, seq, ORDER, mandate)?;
        Ok(Self { db, place: Place { seq, instance: 0, run: 0 }, summary })
    }

    pub fn open(db: &'a Connection, place: Place) -> Result<Self> {
        Ok(Self { db, place, summary: table::get(db, place.seq, SUMMARY)? })
    }

    pub fn find(db: &'a Connection, id: &str, scope: Option<&str>) -> Result<Option<Self>> {
        table::find(db, id, scope)?.map(|place| Self::open(db, place)).transpose()
    }

    pub fn save(&self) -> Result<()> {
        let finished_ms = self.summary.finished_at.map(|at| at.as_millisecond());
        table::update(self.db, self.place, self.summary.state.into(), finished_ms)?;
        table::put(self.db, self.place.seq, SUMMARY, &self.summary)
    }

    /// Gives it to a new run of this instance's.
    pub fn assign(&mut self, instance: i64) -> Result<()> {
        (self.place.instance, self.place.run) = (instance, crate::ids::number());
        self.save()
    }

    pub fn mandate(&self) -> Result<Mandate> {
        table::get(self.db, self.place.seq, ORDER)
    }

    pub fn minutes(&self) -> Result<Vec<Minute>> {
        table::minutes(self.db, self.place.seq)
    }

    pub fn into_job(self) -> Result<Job> {
        let (order, (summary, result)) = (self.mandate()?.order, self.into_outcome()?);
        Ok(Job::new(summary, order, result))
    }

    pub fn into_outcome(self) -> Result<(Summary, Option<Report>)> {
        Ok((self.summary, table::get(self.db, self.place.seq, RESULT).optional()?))
    }

    pub fn add_minute(&mut self, minute: &Minute, stale: &[String]) -> Result<()> {
        stale.iter().try_for_each(|key| self.remove_minute(key))?;
        self.summary.usable_answers += usize::from(minute.stage == Stage::Answers);
        let key = Minute::key(minute.stage, &minute.reply.vendor);
        table::put(self.db, self.place.seq, &format!("{MINUTE}{key}"), minute)
    }

    fn remove_minute(&self, key: &str) -> Result<()> {
        table::remove(self.db, self.place.seq, &format!("{MINUTE}{key}"))
    }

    /// With no report, the result holds what has been paid for. A retry never leaves less than it found.
    pub fn finish(&mut self, state: State, error: Option<String>, report: Option<Report>) -> Result<()> {
        let so_far = || self.minutes().map(|it| salvage::report_so_far(&self.summary.id, &self.summary.effective, it));
        let mut report = report.map_or_else(so_far, Ok)?;
        // An answer that arrived and proved wanting is in the result, and a retry asks for it again.
        report.wanting().try_for_each(|vendor| self.remove_minute(&Minute::key(Stage::Answers, vendor)))?;
        let earlier = self.take_report(EARLIER)?.filter(|earlier| salvage::falls_short(&report, earlier));
        let has_gaps = report.has_gaps() || earlier.is_some();
        if let Some(earlier) = earlier {
            report = salvage::fall_back(report, earlier);
        }
        report.tokens = self.summary.tokens;
        self.summary.finish(state, error, &report, has_gaps);
        if !report.answers.is_empty() {
            table::put(self.db, self.place.seq, RESULT, &report)?;
        }
        if state == State::Done && !self.summary.retryable {
            table::remove_minutes(self.db, self.place.seq)?;
        }
        self.save()
    }

    pub fn requeue(&mut self, mandate: &Mandate) -> Result<()> {
        self.summary.requeue();
        self.summary.usable_answers = self.minutes()?.iter().filter(|minute| minute.stage == Stage::Answers).count();
        if let Some(result) = self.take_report(RESULT)? {
            table::put(self.db, self.place.seq, EARLIER, &result)?;
        }
        table::put(self.db, self.place.seq, ORDER, mandate)
    }

    fn take_report(&self, part: &str) -> Result<Option<Report>> {
        let report = table::get(self.db, self.place.seq, part).optional()?;
        table::remove(self.db, self.place.seq, part).map(|()| report)
    }
}
