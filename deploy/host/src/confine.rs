//! Landlock and seccomp, for the frontend and for each CLI.

use std::path::{Path, PathBuf};

use landlock::{
    ABI, Access, AccessFs, AccessNet, BitFlags, CompatLevel, Compatible, NetPort, PathBeneath, PathFd, Ruleset,
    RulesetAttr, RulesetCreated, RulesetCreatedAttr, RulesetError, RulesetStatus, Scope,
};
use serde::{Deserialize, Serialize};

pub use crate::syscalls::Role;
use crate::{Context, Fault, syscalls};

/// The newest rights that are asked for. UDP rights, which come next, would break name lookups.
const NEWEST: ABI = ABI::V9;

/// What a name lookup reads. A process loses each of these that is replaced after it was confined.
pub const RESOLVER: [&str; 5] =
    ["/etc/hosts", "/etc/host.conf", "/etc/gai.conf", "/etc/nsswitch.conf", "/etc/resolv.conf"];

/// The rest of what it takes to reach a host. Rules follow symbolic links when they are made, not when they are used,
/// so the folders that the certificate links point into are listed too.
const NETWORK: [&str; 9] = [
    "/dev/urandom",
    // Where resolv.conf leads on Ubuntu; the file in it is replaced when the network changes.
    "/run/systemd/resolve",
    "/etc/ssl/certs",
    "/etc/ssl/openssl.cnf",
    "/etc/pki/tls/certs",
    "/etc/pki/ca-trust",
    "/etc/ca-certificates",
    "/usr/share/ca-certificates",
    "/usr/local/share/ca-certificates",
];

/// The loader's files, and the modules that the C library loads to look up a name.
const LIBRARIES: [&str; 6] = ["/etc/ld.so.cache", "/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib"];

/// Variables that name more CA files.
pub const CA_VARIABLES: [&str; 4] = ["SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "CODEX_CA_CERTIFICATE"];

/// All that a confined process may touch, beyond the system's libraries and its resolver and CA files.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Policy {
    pub role: Role,
    /// To read and, for a CLI, to run. A missing one is skipped.
    pub read: Vec<PathBuf>,
    /// To read and write. Each must exist.
    pub write: Vec<PathBuf>,
    /// Folders of Unix sockets to connect to. A missing one is skipped.
    pub sockets: Vec<PathBuf>,
    /// TCP ports to connect to, for [`Role::Cli`].
    pub ports: Vec<u16>,
}

/// Whether this kernel enforces Landlock; if not, what to do about it.
pub fn require_landlock() -> Result<(), Fault> {
    match probe().handle_access(AccessFs::from_all(ABI::V1)).and_then(Ruleset::create) {
        Ok(_) => Ok(()),
        Err(_) => Err(Fault(
            "Landlock is not available: it needs Linux 5.13 or later with `landlock` in the lsm= boot parameter, \
             and a container must let its three system calls through"
                .into(),
        )),
    }
}

/// What this kernel leaves open to a confined CLI, each with the release of Linux that closes it.
pub fn gaps() -> impl Iterator<Item = (&'static str, &'static str)> {
    let rules = [
        (probe().handle_access(AccessNet::ConnectTcp), ("connect to any TCP port", "6.7")),
        (probe().scope(Scope::Signal), ("signal the runner and other calls", "6.12")),
    ];
    rules.into_iter().filter_map(|(rule, gap)| rule.is_err().then_some(gap))
}

/// Refuses any rule that this kernel cannot enforce.
fn probe() -> Ruleset {
    Ruleset::default().set_compatibility(CompatLevel::HardRequirement)
}

impl Policy {
    /// Confines the calling thread, and all that it starts, for good.
    pub fn enforce(&self) -> Result<(), Fault> {
        require_landlock()?;
        let mut rules = self.ruleset().cannot("build the Landlock rules")?;
        for (path, access) in self.optional_grants() {
            rules = grant(rules, path, access, false)?;
        }
        let write = AccessFs::from_all(NEWEST) & !(AccessFs::Execute | AccessFs::ResolveUnix | AccessFs::MakeSock);
        for path in &self.write {
            rules = grant(rules, path, write, true)?;
        }
        if rules.restrict_self().cannot("enforce the Landlock rules")?.ruleset == RulesetStatus::NotEnforced {
            return Err(Fault("the kernel did not enforce the Landlock rules".into()));
        }
        syscalls::filter(self.role).cannot("install the seccomp filter")
    }

    fn ruleset(&self) -> Result<RulesetCreated, RulesetError> {
        let files = Ruleset::default().handle_access(AccessFs::from_all(NEWEST))?.scope(Scope::from_all(NEWEST))?;
        if self.role != Role::Cli {
            return files.create();
        }
        let ports = self.ports.iter().map(|&port| Ok::<_, RulesetError>(NetPort::new(port, AccessNet::ConnectTcp)));
        files.handle_access(AccessNet::BindTcp | AccessNet::ConnectTcp)?.create()?.add_rules(ports)
    }

    fn optional_grants(&self) -> impl Iterator<Item = (&Path, BitFlags<AccessFs>)> {
        let read = AccessFs::ReadFile | AccessFs::ReadDir;
        let run = if matches!(self.role, Role::Frontend { .. }) { read } else { read | AccessFs::Execute };
        let system = RESOLVER.into_iter().chain(NETWORK).map(move |path| (path, read));
        system
            .chain(LIBRARIES.map(|path| (path, run)))
            .chain([("/dev/null", AccessFs::ReadFile | AccessFs::WriteFile)])
            .map(|(path, access)| (Path::new(path), access))
            .chain(self.read.iter().map(move |path| (path.as_path(), run)))
            .chain(self.sockets.iter().map(|path| (path.as_path(), AccessFs::ResolveUnix.into())))
    }
}

fn grant(
    rules: RulesetCreated,
    path: &Path,
    access: BitFlags<AccessFs>,
    required: bool,
) -> Result<RulesetCreated, Fault> {
    let action = format_args!("grant access to {}", path.display());
    match PathFd::new(path) {
        Ok(opened) => rules.add_rule(PathBeneath::new(opened, access)).cannot(action),
        Err(error) if required => Err(error).cannot(action),
        Err(_) => Ok(rules),
    }
}
