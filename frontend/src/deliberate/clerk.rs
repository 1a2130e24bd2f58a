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
    holdings::Holdings,
    quorum,
    seating::{Miss, Misses},
};
use crate::{
    ask::{
        Audience, Completion, Event, FieldNames, Sink,
        council::{Progress, Stage},
    },
    dispatch::{Bill, Context, Dispatcher, Model, Route},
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
    /// Where given, the seat does not step down onto a model that another holds.
    pub holdings: Option<&'a Holdings>,
    /// Answers have been paid for and wait on this step, so every model of its chain gets a full chance.
    pub judges: bool,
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
    /// The last model that was asked refused.
    pub refused: bool,
    /// Of the answers that were of no use.
    pub tokens: Tokens,
}

pub struct Clerk<'a> {
    pub dispatcher: &'a Dispatcher,
    pub context: &'a Context,
    /// For one step, with its whole chain, or for one judge.
    timeout: Duration,
    audience: Audience<'a>,
    minutes: Option<&'a Minutes>,
}

impl<'a> Clerk<'a> {
    /// A step may take as long as the context lets a call wait for a slot.
    pub fn new(
        dispatcher: &'a Dispatcher,
        context: &'a Context,
        audience: Audience<'a>,
        minutes: Option<&'a Minutes>,
    ) -> Self {
        let timeout = context.queue_wait.unwrap_or(dispatcher.config().limits.queue_wait_s.get());
        Self { dispatcher, context, timeout, audience, minutes }
    }

    /// How the model called `name` would get this step, if it can take it now.
    pub fn admit(&self, step: &Step, name: &str) -> Result<Route, Miss> {
        let model = quorum::available(self.dispatcher, name, &self.context.caller)?;
        if step.barred.iter().any(|other| other.lineage == model.lineage) {
            return Err(Miss::answered(&model.name));
        }
        step.brief.route(model.clone(), step.effort).map_err(|error| Miss::new(&model.name, error))
    }

    /// Holds the seat's first choice, or the model of its minute, before any other seat can step down.
    pub fn reserve(&self, step: &Step) {
        match (self.replay(step.stage, step.seat), step.holdings) {
            (Some(heard), Some(holdings)) => holdings.hold(step.seat, &heard.model, heard.completion.effort),
            _ => _ = step.chain.first().map(|name| self.seat(step, name)),
        }
    }

    /// Admits the model, and holds it. A first choice is the owner's, even if two seats share it.
    fn seat(&self, step: &Step, name: &str) -> Result<Route, Miss> {
        let Some(holdings) = step.holdings else { return self.admit(step, name) };
        holdings.release(step.seat);
        let route = self.admit(step, name)?;
        if step.chain[0] != name && holdings.is_held(&route.model, route.effort) {
            return Err(Miss::seated(&route.model.name));
        }
        holdings.hold(step.seat, &route.model, route.effort);
        Ok(route)
    }

    /// What an earlier run has paid for.
    pub fn replay(&self, stage: Stage, seat: &str) -> Option<Heard> {
        self.minutes?.replay(stage, seat)
    }

    /// The step's answer, from the minutes or else from a model. A judge's words go to the audience as they come.
    pub async fn hear(&self, step: &Step<'_>) -> Result<Heard, Unheard> {
        if let Some(heard) = self.replay(step.stage, step.seat) {
            return Ok(heard);
        }
        let heard = self.walk(step).await?;
        if let Some(minutes) = self.minutes {
            minutes.record(step.stage, step.seat, &heard).await;
        }
        Ok(heard)
    }

    /// Walks down the step's chain until a model answers.
    async fn walk(&self, step: &Step<'_>) -> Result<Heard, Unheard> {
        let (opened, mut chain, mut unheard) = (Instant::now(), step.chain.iter(), Unheard::default());
        let bill = self.context.bill.as_ref().map(Bill::part).unwrap_or_default();
        while let Some(route) = unheard.misses.next(&mut chain, |name| self.seat(step, name)) {
            let (started, name) = (Instant::now(), &route.model.name);
            let deadline = if step.judges { started } else { opened } + self.timeout;
            let result = match self.audience.words.filter(|_| step.judges) {
                Some(sink) => self.call_aloud(&route, deadline, &bill, sink, &mut unheard.spoken).await,
                None => self.call(&route, deadline, &bill, None).await,
            };
            let spoke = !unheard.spoken.trim().is_empty();
            let must_be_whole = step.judges && !spoke && route.prompt.sampling.max_tokens.is_none();
            unheard.refused = result.as_ref().is_ok_and(|completion| completion.answer.finish == Finish::Refusal);
            unheard.tokens = bill.total().tokens;
            let may_leak = self.context.secret_prompt && (result.is_err() || unheard.refused);
            match result.and_then(|completion| usable(completion, name, step.brief.ask.names, must_be_whole)) {
                Ok(completion) => {
                    let (ms, fell_back_from) = (started.elapsed().as_millis() as u64, unheard.misses.listed());
                    return Ok(Heard { model: route.model, completion, ms, fell_back_from });
                }
                Err(error) => {
                    let (deliberation_id, seat, code) = (&self.context.deliberation_id, step.seat, error.code);
                    tracing::info!(deliberation_id, stage = %step.stage, seat, model = name, %code, "no answer");
                    unheard.misses.add(name, if may_leak { unquoted(name, error) } else { error });
                }
            }
            // A refusal of the question is the model's own decision, and no other is asked in order to get round it.
            if spoke || (!step.judges && (unheard.refused || Instant::now() >= deadline)) {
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
        let hearing = steps.iter().enumerate().map(|(at, step)| async move { (at, self.hear(step).await) });
        let (mut pending, mut ended) = (hearing.collect::<FuturesUnordered<_>>(), Vec::new());
        while let Some((at, result)) = pending.next().await {
            let (Step { stage, seat, .. }, (outcome, news)) = (&steps[at], check(at, result));
            ended.push((at, outcome));
            let (done, total) = (ended.len(), steps.len());
            self.report(Progress::of_seat(*stage, done, total, seat, &news)).await;
        }
        ended.sort_by_key(|(at, _)| *at);
        ended.into_iter().map(|(_, outcome)| outcome).collect()
    }

    pub async fn report(&self, progress: Progress) {
        tell(self.audience.progress, Event::Progress(progress)).await;
    }

    pub async fn say(&self, text: &str) {
        tell(self.audience.words, Event::Delta(Delta::Text(text.into()))).await;
    }

    async fn call(
        &self,
        route: &Route,
        deadline: Instant,
        bill: &Bill,
        sink: Sink<'_>,
    ) -> Result<Completion, ApiError> {
        let context = Context { cutoff: Some(deadline), bill: Some(bill.clone()), ..self.context.clone() };
        timeout_at(deadline, self.dispatcher.call(&context, route, sink)).await.unwrap_or_else(|_| {
            let (name, limit) = (&route.model.name, self.timeout);
            Err(Code::Timeout.because(format!("{name} did not finish within the stage's {limit:?} (stage_timeout_s)")))
        })
    }

    async fn call_aloud(
        &self,
        route: &Route,
        deadline: Instant,
        bill: &Bill,
        sink: &mpsc::Sender<Event>,
        spoken: &mut String,
    ) -> Result<Completion, ApiError> {
        let (sender, mut events) = mpsc::channel(1);
        let call = async move { self.call(route, deadline, bill, Some(&sender)).await };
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

async fn tell(sink: Sink<'_>, event: Event) {
    if let Some(sink) = sink {
        // If the client has gone, the deliberation is about to be dropped.
        _ = sink.send(event).await;
    }
}

/// These errors pass on a vendor's or a model's words, which may repeat the prompt.
fn unquoted(name: &str, error: ApiError) -> ApiError {
    match error.code {
        code @ (Code::VendorRejected | Code::BadRequest | Code::BadOutput) => {
            code.because(format!("{name} failed ({code}); with store_prompt: false, the reason is not kept"))
        }
        _ => error,
    }
}

fn usable(completion: Completion, name: &str, names: FieldNames, must_be_whole: bool) -> Result<Completion, ApiError> {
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
        Finish::Length if must_be_whole => Err(Code::BadOutput.because(format!("{name} was cut at its output limit"))),
        _ => Ok(completion),
    }
}
