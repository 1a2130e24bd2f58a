//! A council's settings.

use capitoline_proto::Effort;
use serde::{Deserialize, Serialize};

use crate::Seconds;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Council {
    pub enabled: bool,
    pub seats: Vec<Seat>,
    pub judge: Judge,
    /// The judge may be a model that answered.
    pub judge_allow_member: bool,
    /// The judge is not told which model wrote which answer.
    pub judge_blind: bool,
    /// With fewer answers than this, the first is returned as it is.
    pub min_members: usize,
    pub ranking: bool,
    pub stage_timeout_s: Seconds,
    pub chores: Chores,
}

impl Council {
    /// The one that is asked when a request names none.
    pub const DEFAULT: &str = "capitoline";
    /// One for each letter that can label an answer.
    pub const MOST_SEATS: usize = 26;

    /// Every model's name or pattern that it may call.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.seats.iter().flat_map(|seat| &seat.chain).chain(&self.judge.chain).chain(&self.chores.chain)
    }
}

impl Default for Council {
    fn default() -> Self {
        Self {
            enabled: true,
            seats: Vec::new(),
            judge: Judge::default(),
            judge_allow_member: false,
            judge_blind: true,
            min_members: 2,
            ranking: true,
            stage_timeout_s: Seconds::whole(300),
            chores: Chores::default(),
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Seat {
    pub family: String,
    /// Models in order of preference. They need not all be served.
    pub chain: Vec<String>,
    #[serde(default)]
    pub effort: Effort,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Judge {
    pub chain: Vec<String>,
    pub effort: Effort,
}

/// Chat UIs ask the selected model for titles and tags, which need no council.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Chores {
    /// A chore is a lone user message that starts with one of these.
    pub starts_with: Vec<String>,
    /// Tried before the seats' own models.
    pub chain: Vec<String>,
}

impl Default for Chores {
    fn default() -> Self {
        Self { starts_with: vec!["### Task:".into()], chain: Vec::new() }
    }
}
