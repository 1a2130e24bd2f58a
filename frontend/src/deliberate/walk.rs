//! Going down a step's chain until a model gives an answer that is of use.

use std::time::Duration;

use capitoline_proto::{Delta, Finish};
use tokio::{
    sync::mpsc,
    time::{Instant, timeout_at},
};

use super::step::{Heard, Step, Unheard};
use crate::{
    ask::{Completion, Event, FieldNames, Sink, relay},
    dispatch::{Bill, Context, Dispatcher, Route},
    error::{ApiError, Code, excerpt},
};

pub struct Walk<'a> {
    pub dispatcher: &'a Dispatcher,
    pub context: &'a Context,
    pub step: &'a Step<'a>,
    /// Where the answer goes as it comes.
    pub words: Sink<'a>,
}

impl Walk<'_> {
    pub async fn run(&self) -> Result<Heard, Unheard> {
        let Self { dispatcher, context, step, words } = *self;
        let (opened, mut chain, mut unheard) = (Instant::now(), step.chain.iter(), Unheard::default());
        let bill = context.bill.as_ref().map(Bill::part).unwrap_or_default();
        while let Some(route) = unheard.misses.next(&mut chain, |name| step.hold(dispatcher, &context.caller, name)) {
            let (started, name) = (Instant::now(), &route.model.name);
            let deadline = if step.judges { started } else { opened } + self.timeout();
            let result = match words {
                Some(sink) => self.call_aloud(&route, deadline, &bill, sink, &mut unheard.spoken).await,
                None => self.call(&route, deadline, &bill, None).await,
            };
            let spoke = !unheard.spoken.trim().is_empty();
            let must_be_whole = step.judges && !spoke && route.prompt.sampling.max_tokens.is_none();
            unheard.refused = result.as_ref().is_ok_and(|completion| completion.answer.finish == Finish::Refusal);
            unheard.tokens = bill.total().tokens;
            let may_leak = context.secret_prompt && (result.is_err() || unheard.refused);
            match result.and_then(|completion| usable(completion, name, step.brief.ask.names, must_be_whole)) {
                Ok(completion) => {
                    let (ms, fell_back_from) = (started.elapsed().as_millis() as u64, unheard.misses.listed());
                    return Ok(Heard { model: route.model, completion, ms, fell_back_from });
                }
                Err(error) => {
                    let (deliberation_id, seat, code) = (&context.deliberation_id, step.seat, error.code);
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

    /// For a seat with its whole chain, or for one judge: as long as the context lets a call wait for a slot.
    fn timeout(&self) -> Duration {
        self.context.queue_wait.unwrap_or(self.dispatcher.config().limits.queue_wait_s.get())
    }

    async fn call(
        &self,
        route: &Route,
        deadline: Instant,
        bill: &Bill,
        sink: Sink<'_>,
    ) -> Result<Completion, ApiError> {
        let (stage, bill) = (Some(self.step.stage), Some(bill.clone()));
        let context = Context { stage, cutoff: Some(deadline), bill, ..self.context.clone() };
        timeout_at(deadline, self.dispatcher.call(&context, route, sink)).await.unwrap_or_else(|_| {
            let (name, limit) = (&route.model.name, self.timeout());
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
        let call = |sender| async move { self.call(route, deadline, bill, Some(&sender)).await };
        let pass_on = |event| {
            if let Event::Delta(Delta::Text(text)) = &event {
                spoken.push_str(text);
            }
            async move {
                if matches!(event, Event::Delta(Delta::Text(_) | Delta::Reasoning(_))) {
                    _ = sink.send(event).await;
                }
            }
        };
        relay(call, pass_on).await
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
