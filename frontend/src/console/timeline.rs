//! The calls of a job or a deliberation, on one time axis.

use std::sync::Arc;

use askama::{Template, filters::HtmlSafe};
use axum::{
    Extension,
    extract::{Path, State},
};

use super::{
    page::{Outcome, Page},
    progress, show,
};
use crate::{
    auth::Caller,
    dispatch::Context,
    error::{ApiError, Code},
    gateway::Gateway,
    store::calls::{self, Call},
};

#[derive(Template)]
#[template(path = "timeline.html")]
pub struct Timeline {
    /// At least one, in the order of their starts.
    calls: Vec<Call>,
    span_ms: i64,
}

impl HtmlSafe for Timeline {}

#[derive(Template)]
#[template(path = "deliberation.html")]
struct Deliberation<'a> {
    id: &'a str,
    timeline: Timeline,
}

/// A council that was asked as a model leaves its calls, and its text only if it was stored.
pub async fn show(
    State(gateway): State<Arc<Gateway>>,
    Extension(context): Extension<Context>,
    Path(id): Path<String>,
) -> Outcome {
    let unknown = || Code::NotFound.because("no call has that deliberation id");
    let timeline = Timeline::read(&gateway, &context.caller, &id).await?.ok_or_else(unknown)?;
    Ok(Page::new("Deliberation", &Deliberation { id: &id, timeline }))
}

impl Timeline {
    pub async fn read(gateway: &Gateway, caller: &Caller, id: &str) -> Result<Option<Self>, ApiError> {
        let (id, scope) = (id.to_owned(), caller.scope().map(String::from));
        let calls = gateway.usage.read(move |db| calls::of(db, &id, scope.as_deref())).await?;
        let end = calls.iter().map(|call| call.at.as_millisecond() + call.ms).max();
        Ok(end.map(|end| Self { span_ms: end - calls[0].at.as_millisecond(), calls }))
    }

    /// Each run of calls of one stage, with its title. A retry may come back to an earlier stage.
    fn stages(&self) -> impl Iterator<Item = (Option<&'static str>, &[Call])> {
        let title = |call: &Call| call.stage.as_deref()?.parse().ok().map(progress::title);
        self.calls.chunk_by(|one, next| one.stage == next.stage).map(move |calls| (title(&calls[0]), calls))
    }

    /// Its bar's start and width. Even the shortest call can be seen.
    fn bar(&self, call: &Call) -> [String; 2] {
        let (start, span) = (call.at.duration_since(self.calls[0].at).as_millis() as f64, self.span_ms as f64);
        let width = (call.ms as f64).max(span / 100.0);
        [start.min(span - width), width].map(|ms| show::percent(ms, span))
    }

    fn tokens(&self) -> [(&'static str, i64); 4] {
        let sum = |of: fn(&Call) -> i64| self.calls.iter().map(of).sum();
        [
            ("Input tokens", sum(|call| call.tokens.input)),
            ("Of them cached", sum(|call| call.tokens.cached)),
            ("Output tokens", sum(|call| call.tokens.output + call.tokens.reasoning)),
            ("Of them reasoning", sum(|call| call.tokens.reasoning)),
        ]
    }

    fn usd(&self) -> Option<f64> {
        self.calls.iter().filter_map(|call| call.usd).reduce(|sum, usd| sum + usd)
    }

    fn unpriced(&self) -> i64 {
        self.calls.iter().filter(|call| call.usd.is_none()).count() as i64
    }
}
