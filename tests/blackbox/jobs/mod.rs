//! Consultations, and the jobs that run them.

mod capctl;
mod crashes;
mod modes;
mod projects;
mod requests;
mod retries;
mod sockets;
mod storage;
mod verify;

use capitoline_tests::harness::consult::{ANTHROPIC, GEMINI, OPENAI, site};
use capitoline_tests::harness::council::column;
use capitoline_tests::harness::*;
use capitoline_tests::standin::Rule;
use serde_json::{Value, json};

const SECOND_ROUND: &str = "# Responses";
const ALL: [&str; 3] = ["openai", "gemini", "anthropic"];

/// A prompt whose answers wait until the stand-in is released.
const HELD: &str = crate::common::HELD;

fn prompt(text: &str) -> Value {
    json!({"prompt": text})
}

fn in_mode(mode: &str) -> Value {
    json!({"prompt": "Which database?", "mode": mode})
}

fn script(site: &Site, model: &str, directives: &str) {
    site.vendor.script(Rule::new(directives).for_model(model));
}

/// The requests that a model has had, of those that hold `text`.
fn calls(site: &Site, model: &str, text: &str) -> usize {
    site.vendor.requests().iter().filter(|it| it.prompt.model.contains(model) && it.prompt.mentions(text)).count()
}

/// What a model is to say: a verdict for each id, in order.
fn verdicts(entries: &[(&str, &str)]) -> String {
    let entry =
        |(id, verdict): &(&str, &str)| json!({"id": id, "verdict": verdict, "confidence": "high", "reason": "why"});
    format!("[[say:{}]]", json!({"verdicts": entries.iter().map(entry).collect::<Vec<_>>()}))
}
