//! What one seat is asked in one stage, which models may take it, and what came of it.

use std::sync::Arc;

use capitoline_config::{Judge, Seat};
use capitoline_proto::{Effort, Finish, Tokens};

use super::{
    brief::Brief,
    holdings::Holdings,
    quorum,
    seating::{Miss, Misses},
};
use crate::{
    ask::{
        Completion,
        progress::{Ending, Stage},
        report::Reply,
    },
    auth::Caller,
    dispatch::{Dispatcher, Model, Route},
};

pub const JUDGE: &str = "judge";

/// No two steps of a deliberation have the same stage and seat.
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

impl<'a> Step<'a> {
    pub fn new(stage: Stage, seat: &'a str, chain: &'a [String], effort: Effort, brief: &'a Brief) -> Self {
        Self { stage, seat, chain, effort, brief, barred: &[], holdings: None, judges: false }
    }

    pub fn of_seat(stage: Stage, seat: &'a Seat, brief: &'a Brief) -> Self {
        Self::new(stage, &seat.family, &seat.chain, seat.effort, brief)
    }

    pub fn of_judge(judge: &'a Judge, brief: &'a Brief, barred: &'a [Arc<Model>]) -> Self {
        Self { barred, judges: true, ..Self::new(Stage::Synthesis, JUDGE, &judge.chain, judge.effort, brief) }
    }

    /// How the model called `name` would get this step, if it can take it now.
    pub fn admit(&self, dispatcher: &Dispatcher, caller: &Caller, name: &str) -> Result<Route, Miss> {
        let model = quorum::available(dispatcher, name, caller)?;
        if self.barred.iter().any(|other| other.lineage == model.lineage) {
            return Err(Miss::answered(&model.name));
        }
        self.brief.route(model.clone(), self.effort).map_err(|error| Miss::new(&model.name, error))
    }

    /// Admits the model, and holds it. A first choice is the owner's, even if two seats share it.
    pub fn hold(&self, dispatcher: &Dispatcher, caller: &Caller, name: &str) -> Result<Route, Miss> {
        let Some(holdings) = self.holdings else { return self.admit(dispatcher, caller, name) };
        holdings.release(self.seat);
        let route = self.admit(dispatcher, caller, name)?;
        if self.chain[0] != name && holdings.is_held(&route.model, route.effort) {
            return Err(Miss::seated(&route.model.name));
        }
        holdings.hold(self.seat, &route.model, route.effort);
        Ok(route)
    }
}

pub struct Heard {
    pub model: Arc<Model>,
    pub completion: Completion,
    pub ms: u64,
    pub fell_back_from: Vec<String>,
}

impl Heard {
    pub fn reply(&self, seat: &str) -> Reply {
        let answer = &self.completion.answer;
        Reply {
            vendor: seat.into(),
            model: Some(self.model.name.clone()),
            text: Some(answer.text.clone()),
            truncated: answer.finish == Finish::Length,
            fell_back_from: self.fell_back_from.clone(),
            ms: self.ms,
            tokens: answer.tokens.into(),
            usage: serde_json::from_str(&answer.raw_usage).ok(),
            ..Reply::default()
        }
    }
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

pub fn ending(result: &Result<Heard, Unheard>) -> Ending {
    let words = match result {
        Ok(heard) => format!("{} answered in {:.1} s", heard.model.name, heard.ms as f64 / 1000.0),
        Err(unheard) => format!("lost ({})", unheard.misses.cause().1.code),
    };
    Ending { lost: result.is_err(), words }
}
