//! A request to a council: checked before it costs anything, then run stage by stage. Each adds what happened to
//! the record.

mod answers;
mod rankings;
mod shape;
mod synthesis;

use capitoline_config as config;
use capitoline_proto::{Effort, Output};

pub use shape::Chores;

use super::{Minutes, Quorum, brief::Brief, clerk::Clerk, prompts, quorum, seating::Misses, step::Step};
use crate::{
    ask::{
        Answer, Ask, Audience, Completion,
        council::{Judge, Lost, Record, Shape},
        progress::Stage,
        tools,
    },
    dispatch::{Bill, Context, Dispatcher, Route, Spent},
    error::ApiError,
    ids,
};

type Seated = (String, Route);

pub struct Council {
    settings: config::Council,
    pub context: Context,
    brief: Brief,
    /// What is meant to happen. It is `Single` for a chore.
    shape: Shape,
    pub ignored: Vec<String>,
}

impl Council {
    /// Fails if no seat can take the request, or if the key has too few calls left for the answers and a judge.
    pub async fn convene(
        dispatcher: &Dispatcher,
        settings: &config::Council,
        context: Context,
        mut ask: Ask,
        chores: Chores,
    ) -> Result<Self, ApiError> {
        let shape = shape::of(settings, &ask, chores);
        fit(&mut ask, settings.ranking && shape != Shape::Single)?;
        quorum::settle(dispatcher, settings.names()).await;
        let mut settings = settings.clone();
        if shape == Shape::Single {
            settings.seats = vec![chore_seat(&settings)];
        }
        let context = Context {
            deliberation_id: context.deliberation_id.or_else(|| Some(ids::new("dlb_"))),
            queue_wait: context.queue_wait.or(Some(settings.stage_timeout_s.get())),
            bill: Some(context.bill.unwrap_or_default()),
            ..context
        };
        let mut council = Self { settings, context, brief: Brief::new(ask), shape, ignored: Vec::new() };
        let (members, judge) = council.foresee(dispatcher)?;
        // A job that is resumed has paid for some of them.
        if council.context.bill.iter().all(|bill| bill.total().calls == 0) {
            council.context.caller.afford(members.len() + usize::from(judge.is_some()))?;
        }
        let routes = members.iter().map(|(_, route)| route).chain(&judge);
        routes.for_each(|route| add_new(&mut council.ignored, &route.ignored));
        Ok(council)
    }

    pub fn ask(&self) -> &Ask {
        &self.brief.ask
    }

    pub fn ranks(&self) -> bool {
        self.shape == Shape::Ranked
    }

    /// Who would sit now: the members, by family, and the judge.
    pub fn foresee(&self, dispatcher: &Dispatcher) -> Result<(Vec<Seated>, Option<Route>), ApiError> {
        let (caller, mut misses) = (&self.context.caller, Misses::default());
        let mut seat = |step: Step| misses.next(&mut step.chain.iter(), |name| step.admit(dispatcher, caller, name));
        let steps = self.settings.seats.iter().map(|seat| Step::of_seat(Stage::Answers, seat, &self.brief));
        let members: Vec<_> = steps.filter_map(|step| Some((step.seat.to_owned(), seat(step)?))).collect();
        if members.is_empty() {
            return Err(misses.cause().1);
        }
        let quorate = members.len() >= self.settings.min_members;
        Ok((members, quorate.then(|| seat(Step::of_judge(&self.settings.judge, &self.brief, &[]))).flatten()))
    }

    /// Dropping the future stops every member.
    pub async fn run(
        self,
        dispatcher: &Dispatcher,
        audience: Audience<'_>,
        minutes: Option<&Minutes>,
    ) -> Result<Completion, ApiError> {
        self.sit(dispatcher, audience, minutes).await.map_err(|(error, _)| error)
    }

    /// It fails only if every seat is lost, and then gives them.
    pub(super) async fn sit(
        self,
        dispatcher: &Dispatcher,
        audience: Audience<'_>,
        minutes: Option<&Minutes>,
    ) -> Result<Completion, (ApiError, Vec<Lost>)> {
        let Self { settings, context, brief, shape, mut ignored } = self;
        let clerk = Clerk::new(dispatcher, &context, audience, minutes);
        let spent = || context.bill.as_ref().map(Bill::total).unwrap_or_default();
        let mut record = Record {
            deliberation_id: context.deliberation_id.clone().unwrap_or_default(),
            strategy_version: prompts::STRATEGY_VERSION,
            judge: Judge { blind: settings.judge_blind, ..Judge::default() },
            ..Record::default()
        };
        let mut answers = answers::hear(&clerk, &settings.seats, &brief, &mut record).await.map_err(|error| {
            let free = error.worth_repeating && spent().calls == 0;
            (error.worth_repeating(free), record.lost.clone())
        })?;
        answers.iter().for_each(|heard| add_new(&mut ignored, &heard.completion.ignored));
        let ask = brief.ask;
        let last = if answers.len() < settings.min_members {
            let first = answers.swap_remove(synthesis::stand_in(&record).0);
            let line = shape::why_single(shape, &record, &first.model.name);
            record.remark(&line);
            clerk.close(Stage::Answers, settings.seats.len(), &line).await;
            synthesis::repeat(&clerk, first.completion).await
        } else {
            record.shape = shape;
            if shape == Shape::Ranked {
                rankings::hear(&clerk, &ask.prompt, &mut record).await;
            }
            synthesis::hear(&clerk, &settings, ask, answers, &mut record).await
        };
        add_new(&mut ignored, &last.ignored);
        let Spent { calls, tokens, .. } = spent();
        Ok(Completion {
            answer: Answer { tokens, raw_usage: String::new(), cli_model_id: None, ..last.answer },
            provider: Quorum::PROVIDER.into(),
            effort: None,
            ignored,
            council: Some(Box::new(Record { calls, ..record })),
        })
    }
}

/// A chain ends in its cheapest model, so the seats' chains are read backwards.
fn chore_seat(settings: &config::Council) -> config::Seat {
    let mut chain = settings.chores.chain.clone();
    add_new(&mut chain, settings.seats.iter().flat_map(|seat| seat.chain.iter().rev()));
    config::Seat { family: "chore".into(), chain, effort: Effort::Low }
}

/// Refuses, or reports as ignored, what no council does.
fn fit(ask: &mut Ask, effort_counts: bool) -> Result<(), ApiError> {
    tools::withhold(&mut ask.prompt, &mut ask.ignored, "a council")?;
    if ask.effort.is_some() && !effort_counts {
        ask.ignored.push(ask.names.effort.into());
    }
    if let Some(schema) = &ask.schema {
        ask.prompt.output = Output::Json(schema.json().to_string());
    }
    Ok(())
}

fn add_new<'a>(list: &mut Vec<String>, more: impl IntoIterator<Item = &'a String>) {
    for item in more {
        if !list.contains(item) {
            list.push(item.clone());
        }
    }
}
