//! How a CLI's process is to be started.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    path::{Path, PathBuf},
};

use capitoline_config::Provider;

/// A provider as it is set up on this host.
#[derive(Clone)]
pub struct Site {
    pub settings: Provider,
    pub login_dir: PathBuf,
    /// Those of the CLI's login files that exist.
    pub login_files: Vec<&'static str>,
    /// The variables of `env_file`.
    pub secrets: BTreeMap<String, String>,
}

impl Site {
    /// The configured origin of the vendor's API, with no slash at its end.
    pub fn base_url(&self) -> Option<&str> {
        self.settings.base_url.as_ref().map(|url| url.as_str().trim_end_matches('/'))
    }

    /// The lockdown flags, and the host's own.
    pub fn args(&self) -> impl Iterator<Item = &str> {
        self.settings.args.iter().chain(&self.settings.args_extra).map(|arg| &**arg)
    }
}

/// The directories that every call directory holds. The process starts in [`Launch::WORK`].
impl Launch {
    pub const HOME: &str = "home";
    pub const TMP: &str = "tmp";
    pub const WORK: &str = "work";
}

/// No client text belongs in `args` or `env`: other users of the host can read a command line.
#[derive(Debug, Clone, Default)]
pub struct Launch {
    pub args: Vec<OsString>,
    /// The whole environment.
    pub env: BTreeMap<String, OsString>,
    /// To write first, by their path in the call directory.
    pub files: Vec<(PathBuf, Vec<u8>)>,
    /// Symbolic links to make first: their path in the call directory, and their target.
    pub links: Vec<(PathBuf, PathBuf)>,
}

impl Launch {
    /// With the configured variables, and a home and a temporary directory under `dir`.
    pub fn new(site: &Site, dir: &Path) -> Self {
        let configured = site.settings.env.iter().filter_map(|(name, value)| Some((name, value.as_deref()?)));
        let secrets = site.secrets.iter().map(|(name, value)| (name, value.as_str()));
        let env = configured.chain(secrets).map(|(name, value)| (name.clone(), value.into())).collect();
        Self { env, ..Self::default() }.env("HOME", dir.join(Self::HOME)).env("TMPDIR", dir.join(Self::TMP))
    }

    pub fn args<T: Into<OsString>>(mut self, args: impl IntoIterator<Item = T>) -> Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }

    pub fn env(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.env.insert(name.into(), value.into());
        self
    }
}

/// The part of a call that some CLIs take only at their start.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Binding(pub Vec<String>);
