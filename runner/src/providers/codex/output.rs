//! Reading Codex's counts. Fields come and go between its releases, so each is looked up, not required.

use capitoline_proto::{Reply, Tokens, Window};
use serde_json::Value;

pub fn usage(counts: &Value) -> Reply {
    let count = |name: &str| counts[name].as_u64().unwrap_or(0);
    let reasoning = count("reasoningOutputTokens");
    let output = count("outputTokens").saturating_sub(reasoning);
    let tokens = Tokens { input: count("inputTokens"), cached: count("cachedInputTokens"), output, reasoning };
    Reply::Usage { tokens, raw: counts.to_string() }
}

/// The other limits bind only some models.
pub fn binds_the_plan(limits: &Value) -> bool {
    limits["limitId"].as_str().is_none_or(|id| id == "codex")
}

pub fn windows(limits: &Value) -> Vec<Window> {
    let window = |rank: &str| {
        let window = &limits[rank];
        let name = match window["windowDurationMins"].as_u64() {
            Some(300) => "five_hour",
            Some(10080) => "seven_day",
            _ => rank,
        };
        Some(Window {
            name: name.into(),
            used: window["usedPercent"].as_f64()? / 100.0,
            resets_at: window["resetsAt"].as_i64(),
        })
    };
    ["primary", "secondary"].into_iter().filter_map(window).collect()
}
