//! How much of a council a request gets: all of it, no ballots, or one cheap model for a chat UI's chore.

use capitoline_config as config;
use capitoline_proto::{Effort, Part, Prompt};

use crate::ask::{
    Ask,
    council::{Record, Shape},
};

/// Whether a request came by a route that chat UIs send their chores to.
#[derive(Clone, Copy, PartialEq)]
pub enum Chores {
    Possible,
    Never,
}

pub fn of(settings: &config::Council, ask: &Ask, chores: Chores) -> Shape {
    if chores == Chores::Possible && is_chore(&settings.chores, &ask.prompt) {
        Shape::Single
    } else if settings.ranking && ask.effort != Some(Effort::Low) {
        Shape::Ranked
    } else {
        Shape::Fast
    }
}

/// A system message makes no difference: a chat UI may add the model's own to its chores.
fn is_chore(rule: &config::Chores, prompt: &Prompt) -> bool {
    let [turn] = &prompt.turns[..] else { return false };
    matches!(&turn.parts[..], [Part::Text(text)] if rule.starts_with.iter().any(|start| text.starts_with(start)))
}

pub fn why_single(meant: Shape, record: &Record, model: &str) -> String {
    if meant == Shape::Single {
        return format!("This starts like a chat UI's chore (chores.starts_with), so {model} answered alone.");
    }
    let (answered, seats) = (record.members.len(), record.members.len() + record.lost.len());
    format!("Only {answered} of {seats} seats answered. This is the answer of {model}, and nobody ranked it.")
}
