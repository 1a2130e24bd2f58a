//! A provider's settings.

use std::{
    collections::BTreeMap,
    num::{NonZeroU16, NonZeroU32},
};

use capitoline_proto::Effort;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::{HostPath, Seconds, Word};

/// How a provider is spoken to. A CLI's provider bears its name: there is one account per vendor.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::EnumString, strum::VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Claude,
    Codex,
    Gemini,
    Antigravity,
    /// Any OpenAI-compatible server, under any name.
    Api,
}

impl Kind {
    /// None unless the provider named `id` is a CLI.
    pub fn of_cli(id: &str) -> Option<Self> {
        id.parse().ok().filter(|&kind| kind != Self::Api)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Provider {
    pub enabled: bool,
    /// Needed for `api` only.
    pub kind: Option<Kind>,
    /// A name on `PATH`, or a path.
    pub binary: Option<HostPath>,
    /// The CLI's own directory, if not the gateway's.
    pub login_dir: Option<HostPath>,
    /// `NAME=value` lines that only the runner reads.
    pub env_file: Option<HostPath>,
    #[serde(deserialize_with = "crate::scalars::http_url")]
    pub base_url: Option<Url>,
    /// For `api`: a file that holds the key alone, and that only the runner reads.
    pub api_key_file: Option<HostPath>,
    pub args: Vec<Word>,
    pub args_extra: Vec<Word>,
    /// A null removes a variable that the default sets.
    pub env: BTreeMap<String, Option<Word>>,
    /// The lockdown settings, for a CLI that takes them in a file of its own.
    pub cli_settings: serde_json::Map<String, serde_json::Value>,
    pub sandbox: Sandbox,
    pub concurrency: NonZeroU16,
    pub memory_mb: u32,
    /// A process that takes more is killed, where each has a cgroup of its own.
    pub memory_max_mb: NonZeroU32,
    pub spares: u16,
    /// If set, spares are kept only this long after a call.
    pub spares_for_s: Option<Seconds>,
    /// If set, one more spare is primed with an opening that calls repeat, until this long after the last of them.
    pub primed_for_s: Option<Seconds>,
    pub timeout_s: Seconds,
    /// A model's name may end in `-low`, `-medium` or `-high`, which fixes its effort.
    pub effort_names: bool,
    pub models: BTreeMap<String, Model>,
}

impl Provider {
    pub fn primes(&self) -> bool {
        self.spares > 0 && self.primed_for_s.is_some()
    }

    /// With every slot busy and every spare waiting.
    pub fn most_processes(&self) -> u32 {
        u32::from(self.concurrency.get()) + u32::from(self.spares) + u32::from(self.primes())
    }

    /// The kind of the provider named `id`.
    pub fn kind(&self, id: &str) -> Kind {
        self.kind.or(Kind::of_cli(id)).unwrap_or(Kind::Api)
    }
}

impl Default for Provider {
    fn default() -> Self {
        Self {
            enabled: true,
            kind: None,
            api_key_file: None,
            cli_settings: serde_json::Map::new(),
            binary: None,
            login_dir: None,
            env_file: None,
            base_url: None,
            args: Vec::new(),
            args_extra: Vec::new(),
            env: BTreeMap::new(),
            sandbox: Sandbox::default(),
            concurrency: const { NonZeroU16::new(8).unwrap() },
            memory_mb: 250,
            memory_max_mb: const { NonZeroU32::new(2048).unwrap() },
            spares: 0,
            effort_names: false,
            spares_for_s: None,
            primed_for_s: None,
            timeout_s: Seconds::whole(600),
            models: BTreeMap::new(),
        }
    }
}

/// A model's name is its provider's, a dash, and the rest.
pub fn is_model_of(name: &str, provider: &str) -> bool {
    name.strip_prefix(provider).is_some_and(|rest| rest.starts_with('-'))
}

/// What a CLI may do beyond the sandbox's usual rules.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Sandbox {
    /// More files and folders to read and run, such as the target of a wrapper script.
    pub read: Vec<HostPath>,
    /// Listen on TCP and connect to any port, for a CLI that talks to a server of its own on loopback.
    pub listen: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Model {
    /// The provider's own id for it. A `*` stands for a version number, and takes the highest one listed.
    pub cli_model: Word,
    /// The levels that it has, in place of those that the provider lists.
    #[serde(default)]
    pub efforts: Option<Vec<Effort>>,
    /// It makes images, and no text.
    #[serde(default)]
    pub image: bool,
    /// Names of one lineage are one model, which must not judge its own answer.
    #[serde(default)]
    pub lineage: Option<String>,
    /// Limits that the vendor sets but does not report, by name. The gateway counts calls against them.
    #[serde(default)]
    pub allowance: BTreeMap<String, Allowance>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Allowance {
    pub calls: NonZeroU16,
    /// Counted from the first call.
    pub window_s: Seconds,
}
