//! A job, as clients read it, and the changes of its state.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    ask::report::{Counts, Report},
    auth::Caller,
    deliberate::consult::{Claim, Effective, Estimate, Mode, Order, Quote},
    dispatch::Spent,
    error::excerpt,
    ids, time,
};

const OPENING_CHARACTERS: usize = 100;

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::IntoStaticStr,
    strum::VariantNames,
    JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum State {
    Queued,
    Running,
    Done,
    Error,
    Cancelled,
    /// The process died under it.
    Interrupted,
}

impl State {
    pub fn is_finished(self) -> bool {
        !matches!(self, Self::Queued | Self::Running)
    }
}

/// A job without its long texts.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Summary {
    pub id: String,
    pub project: String,
    /// Who submitted it.
    pub caller: String,
    pub state: State,
    pub mode: Mode,
    #[schemars(with = "String")]
    pub created_at: Timestamp,
    #[schemars(with = "Option<String>")]
    pub started_at: Option<Timestamp>,
    #[schemars(with = "Option<String>")]
    pub finished_at: Option<Timestamp>,
    pub duration_ms: Option<i64>,
    pub error: Option<String>,
    pub prompt_stored: bool,
    /// A retry would have a call to make, and what it needs to make it.
    pub retryable: bool,
    pub name: Option<String>,
    /// The start of its question's first line, unless its prompt is not stored.
    pub opening: Option<String>,
    pub tags: Vec<String>,
    pub effective: Effective,
    pub usable_answers: usize,
    pub failed_vendors: Vec<String>,
    pub estimated_cost: Estimate,
    /// This and `tokens` sum all its runs.
    pub cost: Cost,
    pub tokens: Counts,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Cost {
    /// Of the calls that have a price; none if no call has.
    pub usd: Option<f64>,
    pub calls: u32,
    pub unpriced_calls: u32,
    pub rate_card: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Job<R = Report> {
    #[serde(flatten)]
    pub summary: Summary,
    pub prompt: Option<String>,
    pub system: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub claims: Vec<Claim>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schema: Option<Map<String, Value>>,
    pub result: Option<R>,
}

impl<R> Job<R> {
    pub(super) fn new(summary: Summary, order: Order, result: Option<R>) -> Self {
        let Order { prompt, system, claims, schema, .. } = order;
        Self { summary, prompt, system, claims, schema, result }
    }
}

impl Summary {
    pub(super) fn new(caller: &Caller, quote: &Quote, question: Option<&str>) -> Self {
        let rate_card = quote.estimated_cost.rate_card.clone();
        Self {
            id: ids::new("job_"),
            project: caller.project.clone(),
            caller: caller.name.clone(),
            state: State::Queued,
            mode: quote.effective.mode,
            created_at: time::now(),
            started_at: None,
            finished_at: None,
            duration_ms: None,
            error: None,
            prompt_stored: true,
            retryable: false,
            name: None,
            opening: question.and_then(opening),
            tags: Vec::new(),
            effective: quote.effective.clone(),
            usable_answers: 0,
            failed_vendors: Vec::new(),
            estimated_cost: quote.estimated_cost.clone(),
            cost: Cost { usd: None, calls: 0, unpriced_calls: 0, rate_card },
            tokens: Counts { calls: Some(0), ..Counts::default() },
        }
    }

    /// What people know it by.
    pub fn title(&self) -> Option<&str> {
        self.name.as_deref().or(self.opening.as_deref())
    }

    pub(super) fn spent(&self) -> Spent {
        let Cost { usd, calls, unpriced_calls, .. } = self.cost;
        Spent { calls, tokens: self.tokens.into(), usd, unpriced_calls }
    }

    pub(super) fn charge(&mut self, Spent { calls, tokens, usd, unpriced_calls }: Spent) {
        (self.cost.usd, self.cost.calls, self.cost.unpriced_calls) = (usd, calls, unpriced_calls);
        self.tokens = Counts { calls: Some(calls), ..tokens.into() };
    }

    pub(super) fn start(&mut self) {
        (self.state, self.started_at) = (State::Running, Some(self.now()));
    }

    pub(super) fn finish(&mut self, state: State, error: Option<String>, report: &Report, has_gaps: bool) {
        let (now, failed) = (self.now(), report.answers.iter().filter(|answer| answer.error.is_some()));
        (self.state, self.error, self.finished_at) = (state, error, Some(now));
        self.duration_ms = self.started_at.map(|started| now.as_millisecond() - started.as_millisecond());
        self.failed_vendors = failed.map(|answer| answer.vendor.clone()).collect();
        self.usable_answers = report.answers.len() - self.failed_vendors.len();
        self.retryable = self.prompt_stored && (state != State::Done || has_gaps);
    }

    pub(super) fn requeue(&mut self) {
        (self.state, self.error, self.retryable) = (State::Queued, None, false);
        (self.started_at, self.finished_at, self.duration_ms) = (None, None, None);
        self.failed_vendors.clear();
    }

    /// The clock may have been set back.
    fn now(&self) -> Timestamp {
        time::now().max(self.started_at.unwrap_or(self.created_at))
    }
}

fn opening(question: &str) -> Option<String> {
    let line = question.trim_start().lines().next()?;
    Some(excerpt(line.trim_end(), OPENING_CHARACTERS).replace(char::is_control, " "))
}
