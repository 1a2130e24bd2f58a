//! A site on which the default councils sit, and what is read from their replies.

use std::sync::Arc;

use serde_json::Value;

use super::providers::{antigravity, claude, codex};
use super::{Gateway, Reply, Site};
use crate::standin::{Prompt, Request};

/// The providers that fill the default roster's four seats, and its judge's.
pub const ROSTER: [&super::Provider; 3] = [&claude::PROVIDER, &codex::PROVIDER, &antigravity::PROVIDER];

pub fn site_with_roster() -> Site {
    ROSTER.iter().fold(Site::bare(), |site, provider| (provider.install)(site))
}

#[track_caller]
pub fn record(reply: &Reply) -> Value {
    reply.ok()["capitoline"]["council"].take()
}

/// One field of each object in a list.
#[track_caller]
pub fn column(list: &Value, field: &str) -> Vec<Value> {
    list.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

#[track_caller]
pub fn member<'a>(record: &'a Value, field: &str, value: &Value) -> &'a Value {
    let found = record["members"].as_array().unwrap().iter().find(|member| member[field] == *value);
    found.unwrap_or_else(|| panic!("no member's {field} is {value} in {record:#}"))
}

/// The requests of one stage.
pub fn prompts(gateway: &Gateway, stage: fn(&Prompt) -> bool) -> Vec<Arc<Request>> {
    gateway.vendor.requests().into_iter().filter(|request| stage(&request.prompt)).collect()
}
