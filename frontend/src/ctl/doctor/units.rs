//! The installed package: its users and its units.

use std::os::unix::fs::MetadataExt;

use capitoline_config::{Config, Layout};
use capitoline_host::sockets::ignored_address;
use nix::unistd::User;

use super::{Finding, backups, host};
use crate::ctl::{
    Outcome,
    systemd::{ADMIN_SOCKET, FRONTEND, HTTP_SOCKET, RUNNER, RUNNER_SOCKET, property},
};

pub fn examine(layout: &Layout, config: &Config) -> Outcome<Vec<Finding>> {
    let homes = layout.homes().map(|home| (home, 0o700));
    let sockets = [(layout.admin_socket(), 0o660), (layout.runner_socket(), 0o600)];
    let mut findings =
        vec![users(layout)?, host::closed(homes.into_iter().chain(sockets), "sudo chmod"), address(config)?];
    for unit in [HTTP_SOCKET, ADMIN_SOCKET, RUNNER_SOCKET, FRONTEND, RUNNER] {
        findings.push(running(unit)?);
    }
    findings.extend([starts_at_boot()?, backups::examine()?]);
    findings.extend(name_server()?);
    Ok(findings)
}

fn users(layout: &Layout) -> Outcome<Finding> {
    let names = [property(FRONTEND, "User")?, property(RUNNER, "User")?];
    let restore = "remove User= from your drop-ins, then run `sudo dpkg-reconfigure capitoline`";
    if names[0] == names[1] {
        return Ok(Finding::fail("users", "both daemons run as one user", restore));
    }
    for (name, home) in names.iter().zip(layout.homes()) {
        let Some(user) = User::from_name(name)?.filter(|user| !user.uid.is_root()) else {
            return Ok(Finding::fail("users", format!("{name:?} is not an unprivileged user"), restore));
        };
        if !home.metadata().is_ok_and(|home| home.uid() == user.uid.as_raw()) {
            let home = home.display();
            return Ok(Finding::fail(
                "users",
                format!("{name} does not own {home}"),
                format!("sudo chown -R {name}: {home}"),
            ));
        }
        if !user.shell.ends_with("nologin") && !user.shell.ends_with("false") {
            let cure = format!("sudo usermod --shell /usr/sbin/nologin {name}");
            return Ok(Finding::warn("users", format!("{name} has a login shell"), cure));
        }
    }
    Ok(Finding::ok("users", format!("the frontend is {}, and the runner is {}", names[0], names[1])))
}

fn address(config: &Config) -> Outcome<Finding> {
    let listen = property(HTTP_SOCKET, "Listen")?;
    let Some(actual) = listen.split_whitespace().find_map(|word| word.parse().ok()) else {
        let cure = format!("give ListenStream= an address and a port, with `sudo systemctl edit {HTTP_SOCKET}`");
        return Ok(Finding::fail("address", format!("{HTTP_SOCKET} has no TCP address"), cure));
    };
    Ok(match ignored_address((config.server.host, config.server.port).into(), actual) {
        Some((detail, cure)) => Finding::warn("address", detail, cure),
        None => Finding::ok("address", format!("http://{actual}")),
    })
}

fn running(unit: &str) -> Outcome<Finding> {
    let state = property(unit, "ActiveState")?;
    let start = format!("sudo systemctl reset-failed 'capitoline-*'; sudo systemctl start {unit}");
    let cure = format!("read `sudo journalctl -eu {unit}`, then `{start}`");
    Ok(if state == "active" { Finding::ok(unit, state) } else { Finding::fail(unit, state, cure) })
}

fn starts_at_boot() -> Outcome<Finding> {
    Ok(match property(FRONTEND, "UnitFileState")?.as_str() {
        "enabled" => Finding::ok("boot", "the frontend starts with the host"),
        _ => Finding::warn(
            "boot",
            "the frontend does not start with the host",
            format!("sudo systemctl enable {FRONTEND}"),
        ),
    })
}

/// The units refuse link-local addresses, and some clouds put their name server at one.
fn name_server() -> Outcome<Option<Finding>> {
    let resolver = std::fs::read_to_string("/etc/resolv.conf").unwrap_or_default();
    let mut servers = resolver.lines().filter_map(|line| line.strip_prefix("nameserver")?.trim().split('%').next());
    let Some(server) = servers.next().filter(|server| server.starts_with("169.254.") || server.starts_with("fe80:"))
    else {
        return Ok(None);
    };
    let cure = format!(
        "install systemd-resolved; or run `sudo systemctl set-property UNIT IPAddressAllow={server}` for both services"
    );
    let allowed = property(RUNNER, "IPAddressAllow")?.contains(server);
    Ok((!allowed).then(|| Finding::fail("names", format!("the services may not reach the name server {server}"), cure)))
}
