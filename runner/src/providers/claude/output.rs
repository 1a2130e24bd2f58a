//! Reading what Claude Code prints. Fields come and go between its releases, so each is looked up, not required.

use capitoline_proto::{ModelInfo, Tokens, Window};
use serde_json::Value;

use super::input::LIST_MODELS;

/// The models in the reply to `list_models`, if `stdout` holds one.
pub fn models(stdout: &str) -> Option<Vec<ModelInfo>> {
    let mut lines = stdout.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let reply = lines.find(|line| line["response"]["request_id"] == LIST_MODELS)?;
    Some(reply["response"]["response"]["models"].as_array().into_iter().flatten().filter_map(model).collect())
}

fn model(entry: &Value) -> Option<ModelInfo> {
    let levels = entry["supportedEffortLevels"].as_array().into_iter().flatten();
    Some(ModelInfo {
        // `default` repeats one of the others.
        id: entry["value"].as_str().filter(|&id| id != "default")?.into(),
        resolved: entry["resolvedModel"].as_str().map(Into::into),
        efforts: levels.filter_map(|level| level.as_str()?.parse().ok()).collect(),
    })
}

pub fn tokens(usage: &Value) -> Tokens {
    let count = |name: &str| usage[name].as_u64().unwrap_or(0);
    let cached = count("cache_read_input_tokens");
    let input = count("input_tokens").saturating_add(count("cache_creation_input_tokens")).saturating_add(cached);
    Tokens { input, cached, output: count("output_tokens"), reasoning: 0 }
}

pub fn windows(info: &Value) -> Vec<Window> {
    let window = |(name, window): (&String, &Value)| {
        Some(Window {
            name: name.clone(),
            used: window["utilization"].as_f64()?,
            resets_at: window["resetsAt"].as_i64(),
        })
    };
    info["unifiedWindows"].as_object().into_iter().flatten().filter_map(window).collect()
}
