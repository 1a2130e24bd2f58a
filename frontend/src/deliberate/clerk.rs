//! Every call of a deliberation passes through [`Clerk::hear`], named by its stage and seat.

use std::{sync::Arc, time::Duration};

use capitoline_proto::{Delta, Effort, Finish, Tokens};
use futures_util::{StreamExt, future, stream::FuturesUnordered};
use tokio::{
    sync::mpsc,
    time::{Instant, timeout_at},
};

use super::{
    Minutes,
    brief::Brief,
    quorum,
    seating::{Miss, Misses},
};
use crate::{
    ask::{
        Completion, Event, FieldNames, Sink,
        council::{Progress, Stage},
    },
    dispatch::{Context, Dispatcher, Model, Route},
    error::{ApiError, Code, excerpt},
};

/// What one seat is asked in one stage. No two steps of a deliberation have the same stage and seat.
pub struct Step<'a> {
    pub stage: Stage,
    pub seat: &'a str,
    pub chain: &'a [String],
    pub effort: Effort,
    pub brief: &'a Brief,
    /// Models that may not take it, under any of their names.
    pub barred: &'a [Arc<Model>],
}

pub struct Heard {
    pub model: Arc<Model>,
    pub completion: Completion,
    pub ms: u64,
    pub fell_back_from: Vec<String>,
}

/// A step that gave no answer.
#[derive(Default)]
pub struct Unheard {
    pub misses: Misses,
    /// The text that had gone to the client.
    pub spoken: String,
    /// Of the answers that were of no use.
    pub tokens: Tokens,
}

pub struct Clerk<'a> {
    pub dispatcher: &'a Dispatcher,
    pub context: &'a Context,
    /// For one step, with its whole chain.
    timeout: Duration,
    sink: Sink<'a>,
    minutes: Option<&'a Minutes>,
}

impl<'a> Clerk<'a> {
    /// A step may take as long as the context lets a call wait for a slot.
    pub fn new(dispatcher: &'a Dispatcher, context: &'a Context, sink: Sink<'a>, minutes: Option<&'a Minutes>) -> Self {
        let timeout = context.queue_wait.unwrap_or(dispatcher.config().limits.queue_wait_s.get());
        Self { dispatcher, context, timeout, sink, minutes }
    }

    /// How the model called `name` would get this step, if it can take it now.
    pub fn admit(&self, step: &Step, name: &str) -> Result<Route, Miss> {
        let model = quorum::available(self.dispatcher, name, &self.context.caller)?;
        if step.barred.iter().any(|other| other.lineage == model.lineage) {
            return Err(Miss::answered(&model.name));
        }
        step.brief.route(model.clone(), step.effort).map_err(|error| Miss::new(&model.name, error))
    }

    /// The step's answer, from the minutes or else from a model. With `aloud`, its words go to the client as they come.
    pub async fn hear(&self, step: &Step<'_>, aloud: bool) -> Result<Heard, Unheard> {
        let Some(minutes) = self.minutes else { return self.walk(step, aloud).await };
        if let Some(heard) = minutes.replay(step.stage, step.seat) {
            return Ok(heard);
        }
        // No one reads a job's words as they come, and a call that has been silent can be repeated.
        let heard = self.walk(step, aloud && !minutes.are_kept()).await?;
        minutes.record(step.stage, step.seat, &heard).await;
        Ok(heard)
    }

    /// Walks down the step's chain until a model answers.
    async fn walk(&self, step: &Step<'_>, aloud: bool) -> Result<Heard, Unheard> {
        let (deadline, mut chain, mut unheard) = (Instant::now() + self.timeout, step.chain.iter(), Unheard::default());
        while let Some(route) = unheard.misses.next(&mut chain, |name| self.admit(step, name)) {
            let (started, name) = (Instant::now(), &route.model.name);
            let result = match self.sink.filter(|_| aloud) {
                Some(sink) => self.call_aloud(&route, deadline, sink, &mut unheard.spoken).await,
                None => self.call(&route, deadline, None).await,
            };
            // A refusal is the model's own decision, and no other is asked in order to get round it.
            let refused = result.as_ref().is_ok_and(|completion| completion.answer.finish == Finish::Refusal);
            result.iter().for_each(|completion| unheard.tokens += completion.answer.tokens);
            match result.and_then(|completion| usable(completion, name, step.brief.ask.names)) {
                Ok(completion) => {
                    let (ms, fell_back_from) = (started.elapsed().as_millis() as u64, unheard.misses.listed());
                    return Ok(Heard { model: route.model, completion, ms, fell_back_from });
                }
                Err(error) => {
                    let (deliberation_id, seat, code) = (&self.context.deliberation_id, step.seat, error.code);
                    tracing::info!(deliberation_id, stage = %step.stage, seat, model = name, %code, "no answer");
                    unheard.misses.add(name, error);
                }
            }
            if refused || !unheard.spoken.trim().is_empty() || Instant::now() >= deadline {
                break;
            }
        }
        Err(unheard)
    }

    /// Hears one stage's steps at once, and reports each as it ends. `check` may yet find an answer of no use.
    pub async fn hear_all<T>(
        &self,
        steps: &[Step<'_>],
        check: impl Fn(usize, Result<Heard, Unheard>) -> (T, String),
    ) -> Vec<T> {
        let hearing = steps.iter().enumerate().map(|(at, step)| async move { (at, self.hear(step, false).await) });
        let (mut pending, mut ended) = (hearing.collect::<FuturesUnordered<_>>(), Vec::new());
        while let Some((at, result)) = pending.next().await {
            let (Step { stage, seat, .. }, (outcome, news)) = (&steps[at], check(at, result));
            ended.push((at, outcome));
            let (done, total) = (ended.len(), steps.len());
            self.report(Progress { stage: *stage, done, total, line: format!("{done}/{total} {seat}: {news}") }).await;
        }
        ended.sort_by_key(|(at, _)| *at);
        ended.into_iter().map(|(_, outcome)| outcome).collect()
    }

    pub async fn report(&self, progress: Progress) {
        self.tell(Event::Progress(progress)).await;
    }

    pub async fn tell(&self, event: Event) {
        if let Some(sink) = self.sink {
            // If the client has gone, the deliberation is about to be dropped.
            _ = sink.send(event).await;
        }
    }

    async fn call(&self, route: &Route, deadline: Instant, sink: Sink<'_>) -> Result<Completion, ApiError> {
        timeout_at(deadline, self.dispatcher.call(self.context, route, sink)).await.unwrap_or_else(|_| {
            let (name, limit) = (&route.model.name, self.timeout);
            Err(Code::Timeout.because(format!("{name} did not finish within the stage's {limit:?} (stage_timeout_s)")))
        })
    }

    async fn call_aloud(
        &self,
        route: &Route,
        deadline: Instant,
        sink: &mpsc::Sender<Event>,
        spoken: &mut String,
    ) -> Result<Completion, ApiError> {
        let (sender, mut events) = mpsc::channel(1);
        let call = async move { self.call(route, deadline, Some(&sender)).await };
        let relay = async {
            while let Some(event) = events.recv().await {
                match &event {
                    Event::Delta(Delta::Text(text)) => spoken.push_str(text),
                    Event::Delta(Delta::Reasoning(_)) => {}
                    _ => continue,
                }
                _ = sink.send(event).await;
            }
        };
        future::join(call, relay).await.0
    }
}

fn usable(completion: Completion, name: &str, names: FieldNames) -> Result<Completion, ApiError> {
    let answer = &completion.answer;
    match answer.finish {
        Finish::Refusal => {
            let words = excerpt(answer.refusal().unwrap_or("it gave no reason"), 300);
            Err(Code::VendorRejected.because(format!("model refused: {words}")))
        }
        Finish::Length if answer.text.trim().is_empty() => Err(Code::BadOutput.because(format!(
            "{name} spent its output limit on thinking; raise {}, or lower {}",
            names.max_tokens, names.effort
        ))),
        _ => Ok(completion),
    }
}
