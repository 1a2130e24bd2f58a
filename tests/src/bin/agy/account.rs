//! The login, and what comes with it.

use std::fs;
use std::path::PathBuf;

use capitoline_tests::standin::SHORT_WINDOW_USED;
use serde_json::json;

use crate::Outcome;

const TOKEN: &str = "antigravity-cli/antigravity-oauth-token";
const FRESH: &str = "made-up-agy-token";

pub const MODELS: [&str; 10] = [
    "gemini-3.8-flash-high",
    "gemini-3.8-flash-medium",
    "gemini-3.8-flash-low",
    "gemini-3.1-pro-high",
    "gemini-3.1-pro-low",
    "gemini-4-argon-high",
    "gemini-4-argon-medium",
    "claude-sonnet-4-6",
    "claude-opus-4-6-thinking",
    "gpt-oss-120b-medium",
];

/// A path under `~/.gemini`.
pub fn state(path: &str) -> PathBuf {
    std::env::home_dir().unwrap_or_default().join(".gemini").join(path)
}

/// Writes a file under `~/.gemini`.
pub fn keep(path: &str, content: impl AsRef<[u8]>) -> Outcome {
    let path = state(path);
    fs::create_dir_all(path.parent().ok_or("no folder")?)?;
    Ok(fs::write(path, content)?)
}

pub fn sign_in() -> Outcome {
    keep(TOKEN, FRESH)
}

/// How the real one saves a refreshed token is not documented, so a stale token says which way to do it.
pub fn token() -> Outcome<&'static str> {
    match fs::read_to_string(state(TOKEN)).as_deref() {
        Ok(FRESH) => {}
        Ok("stale: overwrite") => sign_in()?,
        Ok("stale: rename") => {
            keep("token.new", FRESH)?;
            fs::rename(state("token.new"), state(TOKEN))?;
        }
        _ => return Err("authentication required. Run 'agy' to log in".into()),
    }
    Ok(FRESH)
}

pub fn list_models() -> Outcome {
    token()?;
    eprintln!("Fetching available models...");
    MODELS.iter().for_each(|id| println!("{id}\t{}", id.replace('-', " ")));
    Ok(())
}

pub fn report_usage() -> Outcome {
    token()?;
    let group = |name: &str, used: f64| {
        let bucket = |window: &str, left: f64| {
            let id = format!("{name}-{window}");
            json!({"id": id, "window": window, "remaining_fraction": left, "reset_time": "2100-01-01T00:00:00Z"})
        };
        json!({"name": name, "buckets": [bucket("weekly", 1.0), bucket("5h", 1.0 - used)]})
    };
    let groups = [group("gemini", SHORT_WINDOW_USED), group("3p", 0.0)];
    println!("{}", json!({"status": "SUCCESS", "command": {"name": "usage", "data": {"groups": groups}}}));
    Ok(())
}
