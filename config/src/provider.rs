//! A provider's settings.

use std::{collections::BTreeMap, num::NonZeroU16};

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
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Provider {
    pub enabled: bool,
    /// A name on `PATH`, or a path.
    pub binary: Option<HostPath>,
    /// The CLI's own directory, if not the gateway's.
    pub login_dir: Option<HostPath>,
    /// `NAME=value` lines that only the runner reads.
    pub env_file: Option<HostPath>,
    #[serde(deserialize_with = "crate::scalars::http_url")]
    pub base_url: Option<Url>,
    pub args: Vec<Word>,
    pub args_extra: Vec<Word>,
    /// A null removes a variable that the default sets.
    pub env: BTreeMap<String, Option<Word>>,
    pub sandbox: Sandbox,
    pub concurrency: NonZeroU16,
    pub memory_mb: u32,
    pub spares: u16,
    /// If set, spares are kept only this long after a call.
    pub spares_for_s: Option<Seconds>,
    pub timeout_s: Seconds,
    pub models: BTreeMap<String, Model>,
}

impl Default for Provider {
    fn default() -> Self {
        Self {
            enabled: true,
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
            spares: 0,
            spares_for_s: None,
            timeout_s: Seconds::whole(600),
            models: BTreeMap::new(),
        }
    }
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
    /// The provider's own id for it.
    pub cli_model: Word,
    /// The levels that it has, in place of those that the provider lists.
    #[serde(default)]
    pub efforts: Option<Vec<Effort>>,
}
