//! The settings that carry one call. ACP has no field for a history, a system prompt or a temperature, but settings can
//! replace any part of the request that the CLI sends.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

/// A variable that holds `$`.
pub const DOLLAR: &str = "DOLLAR";

/// The CLI has cached the settings of the folder that it started in, so a call's go in another.
pub const CALL_FOLDER: &str = "call";

pub fn file_in(folder: &str) -> PathBuf {
    Path::new(folder).join(".gemini/settings.json")
}

pub fn of_call(model: &str, request: Value) -> Vec<u8> {
    let mut settings = json!({
        "model": { "name": model },
        "modelConfigs": {
            // A chain names the models to fall back on, and brings retries of its own.
            "modelChains": { "lite": [], "default": [], "preview": [] },
            "customOverrides": [{ "match": { "isChatModel": true } }],
        },
    });
    settings["modelConfigs"]["customOverrides"][0]["modelConfig"]["generateContentConfig"]["httpOptions"]["extraBody"] =
        request;
    escape(&mut settings);
    settings.to_string().into()
}

/// The CLI expands `$NAME` in every value, once, from an environment that holds the key. It has no escape, so each `$`
/// is itself written as a variable.
fn escape(value: &mut Value) {
    match value {
        Value::String(text) if text.contains('$') => *text = text.replace('$', &format!("${{{DOLLAR}}}")),
        Value::Array(items) => items.iter_mut().for_each(escape),
        Value::Object(fields) => fields.values_mut().for_each(escape),
        _ => {}
    }
}
