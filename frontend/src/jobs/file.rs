//! One job in the database, inside a transaction.

use rusqlite::{Connection, OptionalExtension, Result};
use serde::{Deserialize, Serialize};

use super::{Job, State, Summary};
use crate::{
    ask::{council::Stage, report::Report},
    auth::Badge,
    deliberate::{Minute, consult::Order},
    store::jobs::{self as table, MINUTE, New, ORDER, Place, RESULT, SUMMARY},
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
        let (order, result) = (self.mandate()?.order, table::get(self.db, self.place.seq, RESULT).optional()?);
        Ok(Job::new(self.summary, order, result))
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

    /// With no report, the result holds the answers that have been paid for.
    pub fn finish(&mut self, state: State, error: Option<String>, report: Option<Report>) -> Result<()> {
        let mut report = report.map_or_else(|| self.answers_so_far(), Ok)?;
        report.tokens = self.summary.tokens;
        self.summary.finish(state, error, &report);
        if !report.answers.is_empty() {
            table::put(self.db, self.place.seq, RESULT, &report)?;
        }
        if state == State::Done && !self.summary.retryable {
            table::remove_minutes(self.db, self.place.seq)?;
        }
        self.save()
    }

    fn answers_so_far(&self) -> Result<Report> {
        let answers = self.minutes()?.into_iter().filter(|minute| minute.stage == Stage::Answers);
        Ok(Report { answers: answers.map(|minute| minute.reply).collect(), ..Report::default() })
    }

    /// An answer that arrived and proved of no use is asked for again.
    pub fn requeue(&mut self, mandate: &Mandate) -> Result<()> {
        let mut failed = self.summary.failed_vendors.iter();
        failed.try_for_each(|vendor| self.remove_minute(&Minute::key(Stage::Answers, vendor)))?;
        self.summary.requeue();
        table::remove(self.db, self.place.seq, RESULT)?;
        table::put(self.db, self.place.seq, ORDER, mandate)
    }
}
