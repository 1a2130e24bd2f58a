//! Capitoline's configuration: the embedded default plus the owner's overlay, read strictly into types.

mod access;
mod check;
mod council;
mod jobs;
mod layout;
mod load;
mod origin;
mod prices;
mod provider;
mod scalars;
mod yaml;

use std::{collections::BTreeMap, net::IpAddr, num::NonZeroU32};

use serde::{Deserialize, Serialize};

pub use access::Access;
pub use council::{Chores, Council, Judge, Seat};
pub use jobs::{Consult, Jobs};
pub use layout::Layout;
pub use load::{ConfigError, Source};
pub use origin::Origin;
pub use prices::{Prices, Rate};
pub use provider::{Allowance, Kind, Model, Provider, Sandbox};
pub use scalars::{HostPath, Seconds, Word};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    pub server: Server,
    pub limits: Limits,
    pub dispatch: Dispatch,
    pub notify: Notify,
    pub runner: Runner,
    pub usage: Database,
    pub records: Database,
    #[serde(default)]
    pub providers: BTreeMap<String, Provider>,
    #[serde(default)]
    pub council: BTreeMap<String, Council>,
    #[serde(default)]
    pub consult: Consult,
    pub jobs: Jobs,
    pub prices: Prices,
}

impl Config {
    pub fn enabled_providers(&self) -> impl Iterator<Item = (&String, &Provider)> {
        self.providers.iter().filter(|(_, provider)| provider.enabled)
    }

    pub fn enabled_council(&self, name: &str) -> Option<&Council> {
        self.council.get(name).filter(|council| council.enabled)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Server {
    #[serde(deserialize_with = "scalars::host")]
    pub host: IpAddr,
    pub port: u16,
    pub open: bool,
    pub access: Access,
    pub cors_origins: Vec<Origin>,
    pub heartbeat_after_s: Seconds,
    pub keepalive_s: Seconds,
    pub drain_s: Seconds,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Limits {
    pub body_bytes: usize,
    pub bodies_held_bytes: usize,
    pub messages: usize,
    pub images: usize,
    pub image_bytes: usize,
    pub tools: usize,
    pub schema_bytes: usize,
    pub answer_bytes: usize,
    pub stored_responses_bytes: usize,
    pub stored_responses_s: Seconds,
    pub claims: usize,
    pub waiting_calls: usize,
    pub unfinished_jobs: u32,
    pub queue_wait_s: Seconds,
    pub header_timeout_s: Seconds,
    pub body_timeout_s: Seconds,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dispatch {
    pub attempts: NonZeroU32,
    pub backoff_s: Seconds,
    pub pause_margin_s: Seconds,
    pub pause_s: Seconds,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Notify {
    pub url_file: Option<HostPath>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Runner {
    pub user: Option<Word>,
    pub frontend_user: Option<Word>,
    pub sandbox_root: Option<HostPath>,
    pub grace_s: Seconds,
    pub recheck_s: Seconds,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Database {
    pub db_path: Option<HostPath>,
}

/// The closest of `known` to a name that is none of them.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // The comparison is quadratic, and the name may be a stranger's.
    let name: String = name.chars().take(100).flat_map(char::to_lowercase).collect();
    let score = |other: &str| strsim::jaro_winkler(&name, other) + strsim::sorensen_dice(&name, other);
    known.into_iter().max_by(|a, b| score(a).total_cmp(&score(b)))
}

/// One of serde's messages, without the names of Rust's types.
pub fn in_plain_words(message: &str) -> String {
    let Some((found, expected)) = message.rsplit_once(", expected ") else { return message.into() };
    let expected = match expected {
        "u16" => "a whole number from 0 to 65535",
        "u32" | "u64" | "usize" => "a whole number, 0 or more",
        "i64" => "a whole number",
        "f64" => "a number",
        other if other.starts_with("a nonzero") => "a whole number, 1 or more",
        other if other.starts_with("struct ") => "keys and values",
        other => other,
    };
    format!("{found}, expected {expected}")
}
