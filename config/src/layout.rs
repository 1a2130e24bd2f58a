//! Where the state lives. Each daemon has a folder of its own, so that neither's rules cover the other's files.

use std::path::{Path, PathBuf};

use nix::unistd::{AccessFlags, access, geteuid};

use crate::{Config, ConfigError, HostPath, Source};

/// The Debian package's places. Its units pass the first as `--dir`.
const SYSTEM_ROOT: &str = "/var/lib/capitoline";
const SYSTEM_SOCKETS: &str = "/run/capitoline";
const SYSTEM_OVERLAY: &str = "/etc/capitoline/overlay.yaml";

/// There while the package is installed, whether or not its units run.
const PACKAGE_MARK: &str = "/usr/share/capitoline/overlay.yaml";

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

    /// With no `dir`, the installed package's, unless this user may not use that one and has one of their own.
    pub fn find(dir: Option<&Path>) -> std::io::Result<Self> {
        let (own, system) = (Self::new(dir), Self { root: SYSTEM_ROOT.into() });
        if dir.is_some() || !Path::new(PACKAGE_MARK).exists() {
            return own;
        }
        let shut_out = !geteuid().is_root() && access(&system.admin_socket(), AccessFlags::W_OK).is_err();
        Ok(own.ok().filter(|own| shut_out && own.root.exists()).unwrap_or(system))
    }

    pub fn is_system(&self) -> bool {
        self.root == Path::new(SYSTEM_ROOT)
    }

    /// The one in the configuration, or else the package's.
    pub fn frontend_user<'a>(&self, config: &'a Config) -> Option<&'a str> {
        config.runner.frontend_user.as_deref().or(self.is_system().then_some("capitoline"))
    }

    /// The file in `CAPITOLINE_OVERLAY`, or else the package's.
    pub fn overlay(&self) -> Result<Option<Source>, ConfigError> {
        match Source::from_env(Config::OVERLAY_VARIABLE)? {
            None if self.is_system() => Source::read(SYSTEM_OVERLAY.as_ref()).map(Some),
            named => Ok(named),
        }
    }

    pub fn config(&self) -> Result<Config, ConfigError> {
        Config::layered(Source::from_env(Config::BASE_VARIABLE)?, self.overlay()?)
    }

    /// The frontend's folder, and the runner's.
    pub fn homes(&self) -> [PathBuf; 2] {
        ["frontend", "runner"].map(|daemon| self.root.join(daemon))
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn sockets(&self) -> PathBuf {
        if self.is_system() { SYSTEM_SOCKETS.into() } else { self.root.join("run") }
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
