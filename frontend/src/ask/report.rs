//! A consultation's result, as clients read it.

use capitoline_proto::Tokens;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::council::{Record, Shape};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    /// The key to read first.
    pub primary: Primary,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(flatten)]
    pub findings: Option<Findings>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub synthesis: Option<Reply>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub debate: Option<Vec<Reply>>,
    pub answers: Vec<Reply>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub council: Option<Box<Record>>,
    pub tokens: Counts,
}

impl Report {
    pub fn remark(&mut self, sentence: &str) {
        super::council::remark(&mut self.note, sentence);
    }

    /// Whether any call was left without an answer, or with part of one.
    pub fn has_gaps(&self) -> bool {
        let mut replies = self.answers.iter().chain(&self.synthesis).chain(self.debate.iter().flatten());
        replies.any(|reply| reply.error.is_some()) || self.lacks_judge() || self.wanting().next().is_some()
    }

    /// Whether a member's answer stands in for a judge that failed.
    pub fn lacks_judge(&self) -> bool {
        self.council.as_ref().is_some_and(|record| record.shape != Shape::Single && record.judge.model.is_none())
    }

    /// The vendors whose first answer failed, or skipped a claim.
    pub fn wanting(&self) -> impl Iterator<Item = &str> {
        let skipped = |vendor| self.findings.iter().flat_map(|it| &it.verdicts).any(|it| it.missing.contains(vendor));
        self.answers.iter().filter(move |it| it.error.is_some() || skipped(&it.vendor)).map(|it| it.vendor.as_str())
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Primary {
    #[default]
    Answers,
    Synthesis,
    Debate,
    Verdicts,
}

/// What one vendor said in one round. It has either `text` or `error`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Reply {
    pub vendor: String,
    /// In a second round: `synthesis` or `debate`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    /// What the others knew it as, in a blind debate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// None if no model of the vendor's is served.
    pub model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sections: Option<Sections>,
    /// The output limit cut the text short.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// What came in place of verdicts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unusable_text: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fell_back_from: Vec<String>,
    pub ms: u64,
    pub tokens: Counts,
    /// The provider's own block.
    pub usage: Option<Value>,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
pub struct Counts {
    pub input: u64,
    pub output: u64,
    pub reasoning: u64,
    pub total: u64,
    pub cached: u64,
    /// In a sum.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calls: Option<u32>,
}

impl From<Tokens> for Counts {
    fn from(tokens: Tokens) -> Self {
        let Tokens { input, cached, output, reasoning } = tokens;
        Self { input, output, reasoning, total: tokens.total(), cached, calls: None }
    }
}

impl From<Counts> for Tokens {
    fn from(Counts { input, cached, output, reasoning, .. }: Counts) -> Self {
        Self { input, cached, output, reasoning }
    }
}

/// A section that the model left out is null.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Sections {
    pub self_correction: Option<String>,
    pub cross_examination: Option<String>,
    pub disagreements: Option<String>,
    pub recommendation: Option<String>,
    pub both_missed: Option<String>,
}

/// What `verify` found. The three lists hold ids.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Findings {
    pub summary: Tally,
    pub disputed: Vec<String>,
    pub refuted: Vec<String>,
    pub upheld: Vec<String>,
    pub verdicts: Vec<Finding>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub struct Tally {
    pub total: usize,
    pub upheld: usize,
    pub refuted: usize,
    pub disputed: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub id: String,
    pub claim: String,
    pub agreed: bool,
    pub consensus: Verdict,
    pub verdicts: Vec<Vote>,
    /// The vendors that were asked and gave no verdict on it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<String>,
}

/// No single vendor's is `Disputed`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    Disputed,
    Refuted,
    Upheld,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Vote {
    pub vendor: String,
    pub verdict: Verdict,
    /// As the model wrote it. It is asked for `low`, `medium` or `high`.
    pub confidence: Value,
    pub reason: String,
}
