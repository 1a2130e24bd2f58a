//! The rate card: what calls would have cost at the vendors' list prices.

use std::collections::BTreeMap;

use capitoline_proto::Tokens;
use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Prices {
    pub date: String,
    /// By a pattern for the vendor's id.
    pub models: BTreeMap<String, Rate>,
}

/// US dollars per million tokens.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rate {
    pub input: f64,
    pub cached: f64,
    pub output: f64,
}

impl Prices {
    pub fn rate(&self, id: &str) -> Option<Rate> {
        let matching = self.models.iter().filter(|(pattern, _)| WildMatch::new(pattern).matches(id));
        matching.max_by_key(|(pattern, _)| pattern.len()).map(|(_, rate)| *rate)
    }
}

impl Rate {
    pub fn usd(&self, tokens: Tokens) -> f64 {
        let fresh = tokens.input.saturating_sub(tokens.cached);
        (fresh as f64 * self.input + tokens.cached as f64 * self.cached + tokens.completion() as f64 * self.output)
            / 1e6
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cached_input_is_charged_once_and_reasoning_as_output() {
        let prices = crate::Config::layered(None, None).unwrap().prices;
        let tokens = Tokens { input: 3_000_000, cached: 1_000_000, output: 1_000_000, reasoning: 1_000_000 };
        assert_eq!(prices.rate("gpt-6-astra").unwrap().usd(tokens), 2.0 * 10.0 + 1.0 + 2.0 * 50.0);
        assert_eq!(prices.rate("gemini-3.5-flash-lite"), None);
    }
}
