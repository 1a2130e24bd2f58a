//! Where each seat of a running job stands.

use crate::{
    ask::progress::{Ending, Progress, Stage},
    deliberate::consult::Effective,
};

pub struct Round<'a> {
    pub title: &'static str,
    pub done: usize,
    pub total: usize,
    pub seats: Vec<Seat<'a>>,
}

pub struct Seat<'a> {
    pub name: &'a str,
    pub standing: Standing,
    /// How its step ended or, until then, its model.
    pub news: &'a str,
}

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Standing {
    Working,
    Done,
    Lost,
}

/// One for each stage that has begun.
pub fn rounds<'a>(reports: &'a [Progress], effective: &'a Effective) -> Vec<Round<'a>> {
    let (mut rounds, mut sitting) = (Vec::new(), Vec::from_iter(&effective.vendors));
    for stage in reports.chunk_by(|one, next| one.stage == next.stage) {
        let Progress { stage: which, done, total, .. } = stage[stage.len() - 1];
        let seat = |name: &'a String| match stage.iter().find_map(|report| report.ending_of(name)) {
            Some(Ending { lost: true, words }) => Seat { name, standing: Standing::Lost, news: words },
            Some(Ending { lost: false, words }) => Seat { name, standing: Standing::Done, news: words },
            None => {
                let model = effective.models.get(name).and_then(Option::as_deref);
                Seat { name, standing: Standing::Working, news: model.unwrap_or_default() }
            }
        };
        let seats: Vec<_> = if which == Stage::Synthesis {
            let name = effective.synthesizer.as_deref().unwrap_or("judge");
            vec![Seat { name, standing: Standing::Working, news: "reads the answers, and writes" }]
        } else {
            sitting.iter().copied().map(seat).collect()
        };
        sitting.retain(|name| !seats.iter().any(|seat| seat.name == *name && seat.standing == Standing::Lost));
        rounds.push(Round { title: title(which), done, total, seats });
    }
    rounds
}

pub fn title(stage: Stage) -> &'static str {
    match stage {
        Stage::Answers => "Answers",
        Stage::Rankings => "Ballots",
        Stage::Debate => "Debate",
        Stage::Synthesis => "Synthesis",
    }
}

impl Round<'_> {
    pub fn share(&self) -> String {
        super::show::percent(self.done as f64, self.total as f64)
    }
}

impl Standing {
    pub fn tone(self) -> &'static str {
        match self {
            Self::Working => "busy",
            Self::Done => "good",
            Self::Lost => "bad",
        }
    }
}
