//! The installed package's units, as systemd has them now, drop-ins included.

use std::process::Command;

use capitoline_host::Context;

use super::Outcome;

pub const FRONTEND: &str = "capitoline-frontend.service";
pub const RUNNER: &str = "capitoline-runner.service";
pub const HTTP_SOCKET: &str = "capitoline-http.socket";
pub const ADMIN_SOCKET: &str = "capitoline-admin.socket";
pub const RUNNER_SOCKET: &str = "capitoline-runner.socket";
pub const BACKUP_TIMER: &str = "capitoline-backup.timer";
pub const BACKUP: &str = "capitoline-backup.service";

/// What decides which files and programs a CLI finds, and as whom.
const SURROUNDINGS: [&str; 8] =
    ["User", "Environment", "UMask", "NoNewPrivileges", "ProtectSystem", "ProtectHome", "PrivateTmp", "ReadWritePaths"];

pub fn property(unit: &str, name: &str) -> Outcome<String> {
    let shown = Command::new("systemctl").args(["show", "--value", "--property", name, unit]).output();
    let shown = shown.cannot("run systemctl")?;
    if !shown.status.success() {
        return Err(
            format!("cannot ask systemd about {unit}: {}", String::from_utf8_lossy(&shown.stderr).trim()).into()
        );
    }
    Ok(String::from_utf8_lossy(&shown.stdout).trim().into())
}

/// The same command, run where the runner runs. It gets a terminal of its own, so it cannot type into root's.
pub fn as_runner(command: &Command) -> Outcome<Command> {
    if !nix::unistd::geteuid().is_root() {
        return Err("the installed gateway's logins belong to its runner: run this with sudo, or pass --dir".into());
    }
    let mut run = Command::new("systemd-run");
    run.args(["--quiet", "--pty", "--pipe", "--wait", "--collect"]);
    for name in SURROUNDINGS {
        let value = property(RUNNER, name)?;
        if value.is_empty() && name == "User" {
            return Err(format!("{RUNNER} names no user; reinstall the package").into());
        }
        run.arg(format!("--property={name}={value}"));
    }
    run.arg("--").arg(command.get_program()).args(command.get_args());
    Ok(run)
}
