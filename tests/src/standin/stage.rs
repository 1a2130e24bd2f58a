//! The state that all vendors share: the rules, and the record of what arrived.

use std::collections::HashMap;
use std::sync::Arc;

use axum::http::HeaderMap;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::watch;

use super::answer::Answer;
use super::script::{Ending, Rejection, Script};
use super::{Prompt, Rule, ballot};

/// One model call, as it reached the vendor.
#[derive(Debug)]
pub struct Request {
    pub headers: HeaderMap,
    /// The size of the body in bytes.
    pub size: usize,
    pub body: Value,
    pub prompt: Prompt,
}

impl Request {
    pub fn new(headers: HeaderMap, body: &[u8], read_prompt: fn(&Value) -> Prompt) -> Self {
        let size = body.len();
        let body = serde_json::from_slice(body).unwrap_or_default();
        Self { headers, size, prompt: read_prompt(&body), body }
    }
}

#[derive(Default)]
pub struct Stage {
    pub rules: Mutex<Vec<Rule>>,
    pub requests: Mutex<Vec<Arc<Request>>>,
    pub listing: Mutex<Option<Vec<String>>>,
    pub drawing: Mutex<Option<String>>,
    pub quota_reset_s: Mutex<Option<u64>>,
    pub asked_wait_s: Mutex<Option<u64>>,
    pub notifications: Mutex<Vec<String>>,
    pub released: watch::Sender<bool>,
    attempts: Mutex<HashMap<(String, Script), usize>>,
}

impl Stage {
    /// Records a request and decides what becomes of it.
    pub fn receive(&self, request: Request) -> Result<Answer, Rejection> {
        let script = self.script_for(&request.prompt);
        self.requests.lock().push(Arc::new(request));
        match script.rejection {
            Some(rejection) => Err(rejection),
            None => Ok(Answer::new(script, self.released.subscribe())),
        }
    }

    fn script_for(&self, prompt: &Prompt) -> Script {
        let rules = self.rules.lock();
        let from_rules = rules.iter().filter(|rule| rule.matches(prompt)).map(|rule| rule.directives.as_str());
        let mut script = Script::read(from_rules.chain(prompt.texts()));
        if prompt.is_ballot() {
            script.say = script.ballot.take().unwrap_or_else(|| ballot::cast(prompt));
        }
        if script.times.is_some_and(|times| self.count_attempt(prompt, &script) > times) {
            (script.rejection, script.ending) = (None, Ending::Whole);
        }
        if prompt.turns.iter().any(|turn| !turn.tool_results.is_empty()) {
            script.calls.clear();
        }
        script
    }

    fn count_attempt(&self, prompt: &Prompt, script: &Script) -> usize {
        *self.attempts.lock().entry((prompt.model.clone(), script.clone())).and_modify(|count| *count += 1).or_insert(1)
    }
}
