//! What a subscriber is told of a job.

use serde::Serialize;

use super::{State, Summary};
use crate::ask::{progress::Progress, report::Report};

#[derive(Debug, Clone, Serialize)]
pub struct Event {
    /// `snapshot`, `started`, `progress`, `done` or `error`.
    pub event: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub job: Option<Summary>,
    /// In a project's snapshot.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jobs: Option<Vec<Summary>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub progress: Option<Progress>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<Report>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl Event {
    pub(super) const SNAPSHOT: Self =
        Self { event: "snapshot", job: None, jobs: None, progress: None, result: None, error: None };

    pub(super) fn of_state(job: Summary) -> Self {
        let event = match job.state {
            State::Queued | State::Running => "started",
            State::Done => "done",
            State::Error | State::Cancelled | State::Interrupted => "error",
        };
        Self { event, error: job.error.clone(), job: Some(job), ..Self::SNAPSHOT }
    }

    pub(super) fn of_progress(job: Summary, progress: Progress) -> Self {
        Self { event: "progress", job: Some(job), progress: Some(progress), ..Self::SNAPSHOT }
    }

    pub(super) fn of_deletion(job: Summary) -> Self {
        Self::of_state(Summary { state: State::Cancelled, error: Some("the job was deleted".into()), ..job })
    }

    pub(super) fn of_outcome(job: Summary, result: Option<Report>) -> Self {
        Self { result, ..Self::of_state(job) }
    }

    pub(super) fn is_last(&self) -> bool {
        self.job.as_ref().is_some_and(|job| job.state.is_finished())
    }
}
