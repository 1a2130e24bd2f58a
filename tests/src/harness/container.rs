//! A host of the test's own: a real systemd in a container, whose only network is a loopback shared with the test.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use nix::sched::{CloneFlags, unshare};
use serde_json::Value;
use tempfile::TempDir;

use super::{Daemon, Finished, paths, run, wait_for, wait_until};

/// systemd-nspawn hides these unless it is told not to.
pub const LANDLOCK: &str = "--system-call-filter=landlock_create_ruleset landlock_add_rule landlock_restrict_self";
const PATH: &str = "/usr/local/bin:/usr/bin:/usr/sbin:/bin:/sbin";

/// Packed once, from the programs under test.
static PACKAGE: LazyLock<String> = LazyLock::new(|| {
    let mut build = Command::new(paths::source("deploy/debian/build"));
    run(build.arg("--debug").env("CARGO_TARGET_DIR", paths::target()), "").output()
});

pub struct Container {
    /// The boot, and the pid of its systemd.
    running: Option<(Daemon, i32)>,
    options: Vec<String>,
    cgroup: PathBuf,
    dir: TempDir,
}

impl Container {
    /// Why this user cannot boot one on this machine, if so.
    pub fn obstacle() -> Option<&'static str> {
        if !nix::unistd::geteuid().is_root() {
            return Some("booting a container needs root");
        }
        if !paths::target().join("tools/container").exists() {
            return Some("booting a container needs Debian or Ubuntu, with mmdebstrap and systemd-container");
        }
        None
    }

    /// Moves the calling thread, and those that it starts from now on, to an empty network. Inside, the package is
    /// `/opt/capitoline.deb`, and the CLIs are under `/opt/clis`.
    pub fn boot(options: &[&str]) -> Self {
        let (package, clis) = (&*PACKAGE, paths::tool("npm"));
        unshare(CloneFlags::CLONE_NEWNET).unwrap();
        let dir = tempfile::Builder::new().prefix("capitoline-").tempdir().unwrap();
        let mounts =
            [format!("--bind-ro={package}:/opt/capitoline.deb"), format!("--bind-ro={}:/opt/clis", clis.display())];
        let options = options.iter().map(ToString::to_string).chain(mounts).collect();
        let own = r#"echo "$(findmnt -nt cgroup2 -o TARGET | head -1)$(sed -n 's/^0:://p' /proc/self/cgroup)""#;
        let own = run(Command::new("sh").args(["-c", own]), "").output();
        let cgroup = Path::new(&own).join(dir.path().file_name().unwrap());
        let mut container = Self { running: None, options, cgroup, dir };
        container.power_on();
        container
    }

    pub fn power_on(&mut self) {
        fs::create_dir(&self.cgroup).unwrap();
        let mut boot = Command::new(paths::source("tests/boot"));
        boot.env_clear().env("PATH", PATH).arg(paths::tool("container/root")).arg(self.dir.path()).arg(&self.cgroup);
        let mut boot = Daemon::start(boot.args(&self.options));
        let init = |boot: &Daemon| boot.process().descendants().into_iter().rfind(|process| process.runs("systemd"));
        boot.wait_until("systemd to start", |boot| init(boot).is_some());
        let pid = init(&boot).unwrap().pid();
        self.running = Some((boot, pid));
        wait_until("the boot to finish", || {
            matches!(self.try_sh("systemctl is-system-running --wait").stdout.trim(), "running" | "degraded")
        });
    }

    pub fn power_off(&mut self) {
        if let Some((boot, init)) = self.running.take() {
            // From outside: a command inside could be stopped by the shutdown, and hold it up.
            run(Command::new("sh").args(["-c", &format!("kill -s RTMIN+4 {init}")]), "");
            boot.finish();
        }
        run(Command::new("find").arg(&self.cgroup).args(["-depth", "-type", "d", "-delete"]), "");
    }

    fn init(&self) -> i32 {
        self.running.as_ref().expect("the container is off").1
    }

    /// Where a file of the container is seen from outside.
    pub fn path(&self, inside: &str) -> PathBuf {
        format!("/proc/{}/root{inside}", self.init()).into()
    }

    pub fn put(&self, file: &Path, inside: &str) {
        fs::copy(file, self.path(inside)).unwrap();
    }

    /// Runs a script inside, as root.
    pub fn try_sh(&self, script: &str) -> Finished {
        let init = self.init().to_string();
        let mut command = Command::new("nsenter");
        run(command.env_clear().env("PATH", PATH).args(["--all", "--target", &init, "sh", "-ec", script]), "")
    }

    /// What a script that must succeed printed.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        self.try_sh(script).output()
    }

    pub fn property(&self, unit: &str, name: &str) -> String {
        self.sh(&format!("systemctl show --value --property {name} capitoline-{unit}"))
    }

    /// The first entry that matches `filter`, once there is one.
    #[track_caller]
    pub fn journal_entry(&self, filter: &str) -> Value {
        let entries = || self.sh(&format!("journalctl --output json {filter}"));
        wait_for(filter, || serde_json::from_str(entries().lines().next()?).ok())
    }
}

impl Drop for Container {
    fn drop(&mut self) {
        if std::thread::panicking() && self.running.is_some() {
            eprintln!("--- journal\n{}", self.try_sh("journalctl --lines 60 --unit 'capitoline-*'").stdout);
        }
        self.power_off();
    }
}
