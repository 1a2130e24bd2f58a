//! Where the state lives. Each daemon has a folder of its own, so that neither's rules cover the other's files.

use std::path::{Path, PathBuf};

use crate::{Config, HostPath};

#[derive(Debug, Clone)]
pub struct Layout {
    root: PathBuf,
}

impl Layout {
    /// Under `dir`, or else under `$XDG_STATE_HOME/capitoline`.
    pub fn new(dir: Option<&Path>) -> std::io::Result<Self> {
        let state_home = || match std::env::var_os("XDG_STATE_HOME").filter(|path| !path.is_empty()) {
            Some(path) => Some(PathBuf::from(path)),
            None => Some(std::env::home_dir()?.join(".local/state")),
        };
        let root = dir.map(Path::to_owned).or_else(|| Some(state_home()?.join("capitoline")));
        let root = root.ok_or_else(|| std::io::Error::other("there is no home directory; pass --dir"))?;
        Ok(Self { root: std::path::absolute(root)? })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn sockets(&self) -> PathBuf {
        self.root.join("run")
    }

    pub fn admin_socket(&self) -> PathBuf {
        self.sockets().join("admin.sock")
    }

    pub fn runner_socket(&self) -> PathBuf {
        self.sockets().join("runner.sock")
    }

    pub fn usage_db(&self, config: &Config) -> PathBuf {
        self.configured(config.usage.db_path.as_ref(), "frontend/usage.sqlite")
    }

    pub fn records_db(&self, config: &Config) -> PathBuf {
        self.configured(config.records.db_path.as_ref(), "frontend/records.sqlite")
    }

    pub fn sandboxes(&self, config: &Config) -> PathBuf {
        self.configured(config.runner.sandbox_root.as_ref(), "runner/sandboxes")
    }

    /// The gateway's own login directory for a provider.
    pub fn login(&self, provider: &str) -> PathBuf {
        self.root.join("runner/logins").join(provider)
    }

    /// What the runner remembers of a provider between starts.
    pub fn memory(&self, provider: &str) -> PathBuf {
        self.root.join("runner/known").join(format!("{provider}.json"))
    }

    fn configured(&self, path: Option<&HostPath>, default: &str) -> PathBuf {
        path.map_or_else(|| self.root.join(default), HostPath::absolute)
    }
}
