//! How far a deliberation has come. It holds no model's words.

use serde::{Deserialize, Serialize};

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Stage {
    Answers,
    Rankings,
    Debate,
    Synthesis,
}

#[derive(Debug, Clone, Serialize)]
pub struct Progress {
    pub stage: Stage,
    pub done: usize,
    pub total: usize,
    #[serde(skip)]
    pub news: News,
}

#[derive(Debug, Clone)]
pub enum News {
    OfStage(String),
    /// The seat of this name has finished.
    OfSeat(String, Ending),
}

/// How a seat's part in a stage ended.
#[derive(Debug, Clone)]
pub struct Ending {
    /// It has no part in later stages.
    pub lost: bool,
    pub words: String,
}

impl Progress {
    pub fn ending_of(&self, seat: &str) -> Option<&Ending> {
        match &self.news {
            News::OfSeat(name, ending) if name == seat => Some(ending),
            _ => None,
        }
    }

    /// For people.
    pub fn line(&self) -> String {
        match &self.news {
            News::OfStage(words) => words.clone(),
            News::OfSeat(seat, ending) => format!("{}/{} {seat}: {}", self.done, self.total, ending.words),
        }
    }

    /// Chat UIs show it as Markdown, which would run single lines together.
    pub fn paragraph(&self) -> String {
        self.line() + "\n\n"
    }
}
