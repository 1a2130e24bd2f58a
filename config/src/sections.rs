//! The whole configuration, and its small sections. `capitoline.yaml` says what each key means.

use std::{collections::BTreeMap, net::IpAddr, num::NonZeroU32};

use serde::{Deserialize, Serialize};

use crate::{Access, Consult, Council, HostPath, Jobs, Kind, Origin, Prices, Provider, Seconds, Word};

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

    /// With every slot busy and every spare waiting.
    pub fn memory_needed_mb(&self) -> u64 {
        let clis = self.enabled_providers().filter(|(id, provider)| provider.kind(id) != Kind::Api);
        clis.map(|(_, cli)| u64::from(cli.most_processes()) * u64::from(cli.memory_mb)).sum()
    }

    pub fn enabled_councils(&self) -> impl Iterator<Item = (&String, &Council)> {
        self.council.iter().filter(|(_, council)| council.enabled)
    }

    pub fn enabled_council(&self, name: &str) -> Option<&Council> {
        self.council.get(name).filter(|council| council.enabled)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Server {
    #[serde(deserialize_with = "crate::scalars::host")]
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
    pub json_values: usize,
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
    pub send_timeout_s: Seconds,
    pub anonymous_connections: NonZeroU32,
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

#[cfg(test)]
mod tests {
    #[test]
    fn the_defaults_fit_8_gb_with_room_for_the_system() {
        assert!(super::Config::layered(None, None).unwrap().memory_needed_mb() <= 7000);
    }
}
