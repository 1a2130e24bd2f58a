//! One request to the runner. However it ends, even by being dropped, it leaves one usage row.

use std::time::Duration;

use capitoline_proto::{Call, Delta, Failure, Finish, FrameError, Reply, Request};
use tokio::time::{Instant, timeout_at};

use super::{Context, Route, failure::Setback, ledger::Ledger, runner::Runner};
use crate::{
    ask::{Answer, Cutter, Event, Sink, calls},
    error::{ApiError, Code},
    store::usage,
};

/// The runner keeps the deadline. This is for a runner that hangs, or a client that does not read.
const DEADLINE_SLACK: Duration = Duration::from_secs(1);
const CANCELLED: &str = "cancelled";

pub struct Attempt<'a> {
    context: &'a Context,
    route: &'a Route,
    ledger: &'a Ledger,
    started: Instant,
    row: usage::Row,
    answer: Answer,
    cutter: Cutter,
    /// Some of the answer has gone to the client.
    delivered: bool,
    /// The runner has the request. Until then no vendor can, so it is on no bill.
    sent: bool,
}

impl<'a> Attempt<'a> {
    pub fn new(context: &'a Context, route: &'a Route, ledger: &'a Ledger) -> Self {
        let row = usage::Row {
            at_ms: capitoline_host::now_ms(),
            request_id: context.request_id.clone(),
            caller: context.caller.name.clone(),
            project: context.caller.project.clone(),
            provider: route.model.provider.clone(),
            model: route.model.name.clone(),
            cli_model_id: None,
            outcome: CANCELLED,
            duration_ms: 0,
            tokens: Default::default(),
            usd: None,
            deliberation_id: context.deliberation_id.clone(),
            job_id: context.job_id.clone(),
            stage: context.stage,
        };
        let (answer, cutter) = (Answer::default(), route.stop.cutter());
        Self { context, route, ledger, started: Instant::now(), row, answer, cutter, delivered: false, sent: false }
    }

    pub async fn run(&mut self, runner: &Runner, deadline: Instant, sink: Sink<'_>) -> Result<Answer, Setback> {
        let finish = timeout_at(deadline + DEADLINE_SLACK, self.exchange(runner, deadline, sink)).await;
        self.answer.finish = finish.unwrap_or(Err(Failure::Timeout.into()))?;
        if self.answer.is_empty() {
            return Err(Failure::BadOutput("it was empty".into()).into());
        }
        self.answer.finish = calls::check(&self.answer, &self.route.prompt).await.map_err(Failure::BadOutput)?;
        self.check_schema(sink).await?;
        self.row.outcome = "ok";
        let (tokens, cli_model_id) = (self.row.tokens, self.row.cli_model_id.clone());
        Ok(Answer { tokens, cli_model_id, ..std::mem::take(&mut self.answer) })
    }

    /// Records the failure, and says whether some of the answer had already gone to the client.
    pub fn fail(mut self, error: &ApiError) -> bool {
        self.row.outcome = error.code.into();
        self.delivered
    }

    async fn exchange(&mut self, runner: &Runner, deadline: Instant, sink: Sink<'_>) -> Result<Finish, Setback> {
        let mut replies = runner.send(&self.request(deadline)).await.map_err(|error| match error {
            FrameError::Oversized => Failure::ContextLength.into(),
            _ => Setback::RunnerDown,
        })?;
        self.sent = true;
        loop {
            match replies.next().await.map_err(|_| Setback::RunnerLost)? {
                Reply::Delta(Delta::Text(text)) => {
                    let (text, stop) = self.cutter.push(text);
                    self.pass(Delta::Text(text), sink).await;
                    if stop.is_some() {
                        self.answer.stopped_at = stop;
                        return Ok(Finish::Stop);
                    }
                }
                Reply::Delta(delta) => {
                    let admitted = calls::admit(delta, &self.answer, &self.route.prompt).map_err(Failure::BadOutput)?;
                    let Some(delta) = admitted else { continue };
                    if matches!(delta, Delta::ToolCall { .. }) {
                        self.round_off(sink).await;
                    }
                    self.pass(delta, sink).await;
                }
                Reply::Model(id) => self.row.cli_model_id = Some(id),
                Reply::Usage { tokens, raw } => (self.row.tokens, self.answer.raw_usage) = (tokens, raw),
                Reply::End(result) => {
                    let finish = result?;
                    self.round_off(sink).await;
                    return Ok(finish);
                }
            }
        }
    }

    /// The text or the tool call that was under way has ended.
    async fn round_off(&mut self, sink: Sink<'_>) {
        for delta in calls::missing_arguments(&self.answer).into_iter().chain([Delta::Text(self.cutter.rest())]) {
            self.pass(delta, sink).await;
        }
    }

    /// Text that must fit a schema is held until it is known to.
    async fn check_schema(&mut self, sink: Sink<'_>) -> Result<(), Failure> {
        let Some(schema) = &self.route.schema else { return Ok(()) };
        match self.answer.finish {
            Finish::Stop => self.answer.text = schema.check(&self.answer.text).await.map_err(Failure::BadOutput)?,
            Finish::Length => return Err(Failure::BadOutput("the output limit cut its JSON short".into())),
            Finish::ToolCalls => match schema.check(&self.answer.text).await {
                Ok(json) => self.answer.text = json,
                // Clients parse whatever text there is, so remarks beside a call count as thinking.
                Err(_) => {
                    let remarks = std::mem::take(&mut self.answer.text);
                    self.pass(Delta::Reasoning(remarks), sink).await;
                }
            },
            // For the same reason, what was said in place of the JSON counts as the refusal.
            Finish::Refusal => {
                let words = std::mem::take(&mut self.answer.text);
                self.pass(Delta::Refusal(words), sink).await;
            }
        }
        self.deliver(Delta::Text(self.answer.text.clone()), sink).await;
        Ok(())
    }

    fn request(&self, deadline: Instant) -> Request {
        Request::Call(Box::new(Call {
            request_id: self.context.request_id.clone(),
            for_owner: self.context.caller.owner,
            provider: self.route.model.provider.clone(),
            model: self.route.model.cli_model.clone(),
            effort: self.route.effort,
            timeout_ms: deadline.saturating_duration_since(Instant::now()).as_millis() as u64,
            prompt: self.route.prompt.clone(),
        }))
    }

    async fn pass(&mut self, delta: Delta, sink: Sink<'_>) {
        self.answer.add(&delta);
        if self.route.schema.is_none() || !matches!(delta, Delta::Text(_)) {
            self.deliver(delta, sink).await;
        }
    }

    async fn deliver(&mut self, delta: Delta, sink: Sink<'_>) {
        if let Some(sink) = sink.filter(|_| delta.bytes() > 0) {
            self.delivered = true;
            // If the client has gone, this attempt is about to be dropped.
            _ = sink.send(Event::Delta(delta)).await;
        }
    }
}

impl Drop for Attempt<'_> {
    fn drop(&mut self) {
        if self.row.outcome == CANCELLED && self.context.cutoff.is_some_and(|cutoff| Instant::now() >= cutoff) {
            self.row.outcome = Code::Timeout.into();
        }
        let row = usage::Row { duration_ms: self.started.elapsed().as_millis() as i64, ..self.row.clone() };
        self.ledger.record(row, &self.route.model, self.context.bill.as_ref().filter(|_| self.sent));
    }
}
