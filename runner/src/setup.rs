//! From a provider's configuration to its binary, its login and its sandbox rules.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use capitoline_config::{HostPath, Provider};
use capitoline_host::{
    cgroup::Tree,
    confine::{CA_VARIABLES, Policy, Role},
    process::create_private_dir,
};
use capitoline_proto::State;
use tokio::sync::Semaphore;
use url::Url;

use crate::{
    Host, env_file,
    health::Down,
    installation::{self, Installation},
    providers::{Cli, Launch, Site},
    renewal::Renewal,
    sandbox::Sandbox,
};

pub struct Setup {
    pub id: String,
    pub settings: Provider,
    pub cli: &'static dyn Cli,
    pub renewal: Renewal,
    own_login: PathBuf,
    /// The user's own login directory, if it may stand in for an empty one of the gateway's.
    borrowable: Option<PathBuf>,
    sandbox_root: PathBuf,
    grace: std::time::Duration,
    lives: Arc<Semaphore>,
    cgroups: Option<Tree>,
}

impl Setup {
    pub fn new(host: &Host, id: &str, cli: &'static dyn Cli, settings: &Provider) -> Self {
        let borrow = cli.traits().borrow.as_ref().filter(|_| host.up && settings.login_dir.is_none());
        // As many again may be on their way out, and a check needs a few.
        let lives = 2 * settings.most_processes() as usize + 4;
        Self {
            id: id.into(),
            settings: settings.clone(),
            cli,
            renewal: Renewal::default(),
            own_login: settings.login_dir.as_ref().map_or_else(|| host.layout.login(id), HostPath::absolute),
            borrowable: borrow.and_then(|borrow| Some(std::env::home_dir()?.join(borrow.dir))),
            sandbox_root: host.layout.sandboxes(&host.config),
            grace: host.config.runner.grace_s.get(),
            lives: Arc::new(Semaphore::new(lives)),
            cgroups: host.cgroups.clone(),
        }
    }

    pub fn sandbox_root(&self) -> &Path {
        &self.sandbox_root
    }

    fn binary(&self) -> &Path {
        self.settings.binary.as_deref().unwrap_or(self.id.as_ref())
    }

    /// A change to any of these may change what runs.
    pub fn program_files(&self) -> Vec<PathBuf> {
        let mut files = installation::candidates(self.binary());
        files.extend(self.settings.env_file.iter().map(HostPath::absolute));
        files
    }

    pub fn login_files(&self) -> Vec<PathBuf> {
        let dirs = [&self.own_login].into_iter().chain(&self.borrowable);
        dirs.flat_map(|dir| self.cli.traits().login_files.iter().map(|file| dir.join(file))).collect()
    }

    pub fn installation(&self) -> Result<Installation, Down> {
        Installation::find(self.binary(), |program| self.cli.native(program)).map_err(|missing| {
            let cure = if missing.components().count() > 1 && missing == self.binary() {
                format!("correct providers.{}.binary", self.id)
            } else if missing == self.binary() {
                format!("run `{}`", self.cli.traits().install)
            } else {
                "install it".into()
            };
            Down::new(
                State::Missing,
                format!("{} was not found: {cure}, then `capctl login {}`", missing.display(), self.id),
            )
        })
    }

    pub fn site(&self) -> Result<Site, Down> {
        let secrets = self.settings.env_file.as_deref().map(env_file::read).transpose().map_err(Down::failing)?;
        let present = |dir: &Path| self.logins_in(dir);
        // An env_file may hold a key, and then that is the login that the owner means.
        let borrowed = self.borrowable.as_ref().filter(|_| secrets.is_none() && present(&self.own_login).is_empty());
        let login_dir = borrowed.filter(|dir| !present(dir).is_empty()).unwrap_or(&self.own_login).clone();
        create_private_dir(&login_dir).map_err(Down::failing)?;
        self.site_at(login_dir, secrets.unwrap_or_default())
    }

    pub fn site_at(&self, login_dir: PathBuf, mut secrets: BTreeMap<String, String>) -> Result<Site, Down> {
        let login_files = self.logins_in(&login_dir);
        if let Some(file) = self.cli.traits().key_file.filter(|file| login_files.contains(file)) {
            secrets =
                env_file::read(&login_dir.join(file)).map_err(Down::failing)?.into_iter().chain(secrets).collect();
        }
        Ok(Site { settings: self.settings.clone(), login_dir, login_files, secrets })
    }

    fn logins_in(&self, dir: &Path) -> Vec<&'static str> {
        self.cli.traits().login_files.iter().copied().filter(|file| dir.join(file).exists()).collect()
    }

    pub fn is_borrowed(&self, site: &Site) -> bool {
        site.login_dir != self.own_login
    }

    pub fn sandbox(&self, installation: &Installation, site: &Site) -> Sandbox {
        let env = Launch::new(site, Path::new("/")).env;
        let extra = site.settings.sandbox.read.iter().map(HostPath::absolute);
        let certificates = CA_VARIABLES.iter().filter_map(|&name| env.get(name)).map(PathBuf::from);
        let proxies = env.iter().filter(|(name, _)| is_proxy(name));
        let proxies = proxies.filter_map(|(_, value)| proxy_port(value.to_str()?));
        let api = site.settings.base_url.as_ref().and_then(Url::port_or_known_default);
        Sandbox {
            root: self.sandbox_root.clone(),
            program: installation.program.clone(),
            search_path: installation.search_path.clone(),
            policy: Policy {
                role: if site.settings.sandbox.listen { Role::ListeningCli } else { Role::Cli },
                read: installation.files.iter().cloned().chain(extra).chain(certificates).collect(),
                write: vec![site.login_dir.clone()],
                sockets: Vec::new(),
                ports: [HTTPS, DNS].into_iter().chain(api).chain(proxies).collect(),
            },
            sigterm: self.cli.traits().sigterm,
            grace: self.grace,
            lives: self.lives.clone(),
            cgroups: self.cgroups.clone(),
            memory_max_mb: site.settings.memory_max_mb,
        }
    }
}

const HTTPS: u16 = 443;
/// A name lookup turns to TCP when its reply is long.
const DNS: u16 = 53;

pub fn is_proxy(variable: &str) -> bool {
    ["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY"].iter().any(|name| name.eq_ignore_ascii_case(variable))
}

fn proxy_port(proxy: &str) -> Option<u16> {
    let url = if proxy.contains("://") { Url::parse(proxy) } else { Url::parse(&format!("http://{proxy}")) };
    url.ok()?.port_or_known_default()
}
