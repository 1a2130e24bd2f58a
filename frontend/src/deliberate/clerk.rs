//! Every call of a deliberation passes through [`Clerk::hear`], named by its stage and seat.

use capitoline_proto::Delta;
use futures_util::{StreamExt, stream::FuturesUnordered};

use super::{
    Minutes,
    step::{Heard, Step, Unheard},
    walk::Walk,
};
use crate::{
    ask::{
        Audience, Event, Sink,
        progress::{Ending, News, Progress, Stage},
    },
    dispatch::{Context, Dispatcher},
};

pub struct Clerk<'a> {
    dispatcher: &'a Dispatcher,
    pub context: &'a Context,
    audience: Audience<'a>,
    minutes: Option<&'a Minutes>,
}

impl<'a> Clerk<'a> {
    pub fn new(
        dispatcher: &'a Dispatcher,
        context: &'a Context,
        audience: Audience<'a>,
        minutes: Option<&'a Minutes>,
    ) -> Self {
        Self { dispatcher, context, audience, minutes }
    }

    /// Holds the seat's first choice, or the model of its minute, before any other seat can step down.
    pub fn reserve(&self, step: &Step) {
        match (self.replay(step.stage, step.seat), step.holdings) {
            (Some(heard), Some(holdings)) => holdings.hold(step.seat, &heard.model, heard.completion.effort),
            _ => _ = step.chain.first().map(|name| step.hold(self.dispatcher, &self.context.caller, name)),
        }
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
        let words = self.audience.words.filter(|_| step.judges);
        let heard = Walk { dispatcher: self.dispatcher, context: self.context, step, words }.run().await?;
        if let Some(minutes) = self.minutes {
            minutes.record(step.stage, step.seat, &heard).await;
        }
        Ok(heard)
    }

    /// Hears one stage's steps at once, and reports each as it ends. `check` may yet find an answer of no use.
    pub async fn hear_all<T>(
        &self,
        steps: &[Step<'_>],
        check: impl Fn(usize, Result<Heard, Unheard>) -> (T, Ending),
    ) -> Vec<T> {
        let hearing = steps.iter().enumerate().map(|(at, step)| async move { (at, self.hear(step).await) });
        let (mut pending, mut ended) = (hearing.collect::<FuturesUnordered<_>>(), Vec::new());
        while let Some((at, result)) = pending.next().await {
            let (Step { stage, seat, .. }, (outcome, ending)) = (&steps[at], check(at, result));
            ended.push((at, outcome));
            self.report(*stage, ended.len(), steps.len(), News::OfSeat(seat.to_string(), ending)).await;
        }
        ended.sort_by_key(|(at, _)| *at);
        ended.into_iter().map(|(_, outcome)| outcome).collect()
    }

    pub async fn open(&self, stage: Stage, total: usize, words: &str) {
        self.report(stage, 0, total, News::OfStage(words.into())).await;
    }

    /// Opens a stage by naming its seats.
    pub async fn call_roll(&self, stage: Stage, steps: &[Step<'_>]) {
        let seats: Vec<_> = steps.iter().map(|step| step.seat).collect();
        self.open(stage, steps.len(), &format!("Asking {}", seats.join(", "))).await;
    }

    /// For a stage that ends otherwise than its seats' own reports would say.
    pub async fn close(&self, stage: Stage, total: usize, words: &str) {
        self.report(stage, total, total, News::OfStage(words.into())).await;
    }

    async fn report(&self, stage: Stage, done: usize, total: usize, news: News) {
        tell(self.audience.progress, Event::Progress(Progress { stage, done, total, news })).await;
    }

    pub async fn say(&self, text: &str) {
        tell(self.audience.words, Event::Delta(Delta::Text(text.into()))).await;
    }
}

async fn tell(sink: Sink<'_>, event: Event) {
    if let Some(sink) = sink {
        // If the client has gone, the deliberation is about to be dropped.
        _ = sink.send(event).await;
    }
}
