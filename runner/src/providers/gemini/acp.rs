//! The lines that the CLI reads and prints. Fields come and go between its releases, so each is looked up.

use std::path::Path;

use capitoline_proto::{ModelInfo, Tokens};
use serde_json::{Value, json};

use super::request;

/// A process gets each request once, so a method's name serves as its id.
pub const INITIALIZE: &str = "initialize";
pub const NEW_SESSION: &str = "session/new";
pub const PROMPT: &str = "session/prompt";

fn request(method: &str, params: &Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": method, "method": method, "params": params })
}

pub fn initialize() -> Value {
    request(INITIALIZE, &json!({ "protocolVersion": 1, "clientCapabilities": {} }))
}

/// Reads the settings in `dir`.
pub fn new_session(dir: &Path) -> Value {
    request(NEW_SESSION, &json!({ "cwd": dir.to_string_lossy(), "mcpServers": [] }))
}

/// Only sets the call off, since the settings replace this text. No client's text goes here, where `/init` would run.
pub fn prompt(session: &Value) -> Value {
    request(PROMPT, &json!({ "sessionId": session, "prompt": [{ "type": "text", "text": "Go." }] }))
}

pub fn ends_survey(line: &[u8]) -> bool {
    serde_json::from_slice::<Value>(line).is_ok_and(|line| line["id"] == NEW_SESSION)
}

pub fn version_and_models(stdout: &str) -> Option<(String, Vec<ModelInfo>)> {
    let lines: Vec<Value> = stdout.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    let result = |id: &str| lines.iter().find(|line| line["id"] == id)?.get("result");
    let version = result(INITIALIZE)?["agentInfo"]["version"].as_str()?;
    let listed = result(NEW_SESSION)?["models"]["availableModels"].as_array().into_iter().flatten();
    // With `auto`, a further request picks a model.
    let ids = listed.filter_map(|model| model["modelId"].as_str()).filter(|id| !id.starts_with("auto"));
    let models = ids.map(|id| ModelInfo { id: id.into(), resolved: None, efforts: request::efforts(id) });
    Some((version.into(), models.collect()))
}

pub fn tokens(usage: &Value) -> Tokens {
    let count = |name: &str| usage[name].as_u64().unwrap_or(0);
    Tokens {
        input: count("inputTokens"),
        cached: count("cachedReadTokens"),
        output: count("outputTokens"),
        reasoning: count("thoughtTokens"),
    }
}
