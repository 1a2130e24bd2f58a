//! The settings of consultations, and of the jobs that run them.

use std::{collections::BTreeMap, num::NonZeroU32};

use serde::{Deserialize, Serialize};

use crate::Seconds;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Consult {
    /// Each vendor's models, in order of preference. An empty chain switches a vendor off.
    pub vendors: BTreeMap<String, Vec<String>>,
}

impl Consult {
    const FIRST: [&str; 3] = ["openai", "gemini", "anthropic"];

    /// In the order in which they are chosen when a request names none.
    pub fn ordered(&self) -> Vec<(&String, &Vec<String>)> {
        let mut vendors: Vec<_> = self.vendors.iter().filter(|(_, chain)| !chain.is_empty()).collect();
        vendors.sort_by_key(|(name, _)| Self::FIRST.iter().position(|first| first == name).unwrap_or(usize::MAX));
        vendors
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Jobs {
    pub max_concurrent_per_project: NonZeroU32,
    pub max_concurrent_total: NonZeroU32,
    pub max_jobs_per_project: NonZeroU32,
    pub retention_days: f64,
    pub call_timeout_s: Seconds,
}

impl Jobs {
    /// The settings that an environment variable overrides, by its name.
    pub fn variables(&mut self) -> [(&'static str, &mut NonZeroU32); 3] {
        [
            ("MAX_CONCURRENT_PER_PROJECT", &mut self.max_concurrent_per_project),
            ("MAX_CONCURRENT_TOTAL", &mut self.max_concurrent_total),
            ("MAX_JOBS_PER_PROJECT", &mut self.max_jobs_per_project),
        ]
    }
}
