//! The record of how a council's answer came about, as the client is told it.

use capitoline_proto::{Effort, Tokens};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub deliberation_id: String,
    /// The job that it was stored as, on request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub job_id: Option<String>,
    pub strategy_version: u32,
    pub shape: Shape,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// Failed and repeated ones too: one for each usage row.
    pub calls: u32,
    pub members: Vec<Member>,
    pub lost: Vec<Lost>,
    pub rankings: Vec<Ballot>,
    pub abstained: Vec<Abstention>,
    /// Best first. An answer that no ballot placed is left out.
    pub aggregate: Vec<Standing>,
    pub dissent: Vec<Dissent>,
    pub judge: Judge,
}

impl Record {
    pub fn remark(&mut self, sentence: &str) {
        remark(&mut self.note, sentence);
    }

    /// None if no ballot placed its answer.
    pub fn standing(&self, member: &Member) -> Option<&Standing> {
        self.aggregate.iter().find(|standing| standing.label == member.label)
    }

    /// Counted from 1. Tied answers share one.
    pub fn place(&self, member: &Member) -> Option<usize> {
        let own = self.standing(member)?.average_rank;
        Some(1 + self.aggregate.iter().filter(|other| other.average_rank < own).count())
    }
}

pub(super) fn remark(note: &mut Option<String>, sentence: &str) {
    *note = Some(note.take().map_or_else(|| sentence.into(), |note| format!("{note} {sentence}")));
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    Ranked,
    Fast,
    #[default]
    Single,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Member {
    pub family: String,
    pub model: String,
    #[schemars(with = "Option<String>")]
    pub effort: Option<Effort>,
    pub label: String,
    pub answer: String,
    /// The output limit cut its answer.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
    pub ms: u64,
    /// Of its answer alone.
    #[schemars(with = "std::collections::BTreeMap<String, u64>")]
    pub tokens: Tokens,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fell_back_from: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Lost {
    pub family: String,
    /// The model that `reason` is about, unless none of the chain is served.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    pub reason: String,
    /// Each model of its chain that failed or was passed over.
    #[serde(default)]
    pub tried: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Ballot {
    pub by: String,
    pub ranking: Vec<Placing>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Placing {
    pub label: String,
    /// As the member wrote it.
    pub rank: u64,
    #[serde(default)]
    pub reason: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Abstention {
    pub by: String,
    pub reason: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Standing {
    pub label: String,
    pub average_rank: f64,
    pub votes: usize,
}

/// An error that a ballot named in an answer.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Dissent {
    pub label: String,
    pub by: String,
    pub error: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Judge {
    /// None when the answer is a member's own.
    pub model: Option<String>,
    pub blind: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fell_back_from: Vec<String>,
}
