//! One row of a measurement: how a council, a model, or a council's member did.

use serde::Serialize;

use super::questions::{Question, final_answer};
use crate::ctl::terminal;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Score {
    pub model: String,
    /// For a member, which was scored on the answer that it gave the council before seeing any other.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seat: Option<String>,
    pub asked: usize,
    pub correct: usize,
    /// It gave no reply.
    pub failed: usize,
    /// The council was short of a seat, a ballot or its judge.
    pub degraded: usize,
    pub calls: u32,
    pub tokens: u64,
    pub ms: u64,
    pub results: Vec<Graded>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<Score>,
}

#[derive(Clone, Serialize)]
pub struct Graded {
    /// Counted from 1.
    question: usize,
    correct: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    reply: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

pub struct Reply {
    pub text: String,
    pub calls: u32,
    pub tokens: u64,
    pub ms: u64,
}

impl Score {
    pub fn add(&mut self, number: usize, question: &Question, reply: Result<Reply, String>) {
        let mut graded = Graded { question: number, correct: false, reply: None, error: None };
        match reply {
            Ok(Reply { text, calls, tokens, ms }) => {
                graded.correct = final_answer(&text).is_some_and(|given| question.accepts(given));
                graded.reply = Some(text);
                (self.calls, self.tokens, self.ms) = (self.calls + calls, self.tokens + tokens, self.ms + ms);
            }
            Err(error) => (graded.error, self.failed) = (Some(error), self.failed + 1),
        }
        self.asked += 1;
        self.correct += usize::from(graded.correct);
        self.results.push(graded);
    }

    /// A council fails only when no member answers. Its error names none, so this waits until they are known.
    pub fn share_failures(&mut self) {
        for member in &mut self.members {
            member.results.extend(self.results.iter().filter(|graded| graded.error.is_some()).cloned());
            member.results.sort_by_key(|graded| graded.question);
            (member.asked, member.failed) = (member.asked + self.failed, member.failed + self.failed);
        }
    }

    /// A seat that stepped down its chain has a row for each model.
    pub fn member(&mut self, seat: &str, model: &str) -> &mut Self {
        let found = self.members.iter().position(|row| row.seat.as_deref() == Some(seat) && row.model == model);
        let at = found.unwrap_or_else(|| {
            self.members.push(Self { model: model.into(), seat: Some(seat.into()), ..Self::default() });
            self.members.len() - 1
        });
        &mut self.members[at]
    }

    fn cells(&self) -> [String; 7] {
        let name = self.seat.as_ref().map_or(self.model.clone(), |seat| format!("  {} alone ({seat})", self.model));
        let replies = (self.asked - self.failed).max(1) as f64;
        [
            name,
            format!("{}/{}", self.correct, self.asked),
            self.failed.to_string(),
            self.degraded.to_string(),
            self.calls.to_string(),
            self.tokens.to_string(),
            format!("{:.1}", self.ms as f64 / 1000.0 / replies),
        ]
    }
}

pub fn table(scores: &[Score]) -> String {
    let rows = scores.iter().flat_map(|score| [score].into_iter().chain(&score.members));
    terminal::table(
        ["MODEL", "CORRECT", "FAILED", "DEGRADED", "CALLS", "TOKENS", "SECONDS EACH"],
        rows.map(Score::cells),
    )
}
