//! What the host does around a running gateway. Each test has a folder of its own in the place of one of the host's.

use std::fs;
use std::os::unix::net::UnixDatagram;
use std::process::Command;

use nix::sys::signal::Signal;
use nix::unistd::geteuid;

use crate::common::probe::{Act, DONE};
use crate::common::*;
use crate::notifications::send_a_test;

const OWN_ETC: &str = "mount --rbind /etc/ssl etc/ssl && mount --rbind etc /etc";

/// The command, after `mounts` that only it sees.
fn after_mounting(site: &Site, mounts: &str, command: &Command) -> Option<Command> {
    if !geteuid().is_root() {
        eprintln!("skipped: only root can mount");
        return None;
    }
    let script = format!(r#"(PATH=/usr/bin:/bin; {mounts}) && exec "$@""#);
    let mut unshare = site.command("/usr/bin/unshare");
    unshare.args(["--mount", "/bin/sh", "-c", &script, "sh"]).arg(command.get_program()).args(command.get_args());
    Some(unshare)
}

/// As a DHCP client does with `resolv.conf`. With `hosts`, no test needs a name server.
fn replace_hosts(site: &Site, names: &str) {
    fs::rename(site.write("etc/new", &format!("127.0.0.1 {names}\n")), site.path("etc/hosts")).unwrap();
}

fn up_with_own_etc(site: Site) -> Option<Gateway> {
    fs::create_dir_all(site.path("etc/ssl")).unwrap();
    site.write("etc/nsswitch.conf", "hosts: files\n");
    replace_hosts(&site, "localhost");
    let mut up = after_mounting(&site, OWN_ETC, site.capctl_command().arg("up"))?;
    Some(Gateway::start(&mut up, site))
}

fn notifying_by_name(name: &str) -> Site {
    let site = Site::bare().notifying();
    site.write("notify.url", &format!("http://{name}:{}/notify", site.vendor.port()));
    site
}

#[test]
fn the_frontend_looks_up_names_after_the_resolvers_files_are_replaced() {
    let Some(gateway) = up_with_own_etc(notifying_by_name("ntfy.test")) else { return };
    let admin = gateway.new_caller(&["admin", "--admin"]);
    assert!(send_a_test(&admin).assert_error(502, "vendor_error").contains("lookup"));
    replace_hosts(&gateway, "localhost ntfy.test");
    send_a_test(&admin).ok();
    assert_eq!(gateway.vendor.notifications().len(), 1);
}

#[test]
fn a_frontend_that_can_no_longer_look_up_names_is_started_again() {
    let Some(gateway) = up_with_own_etc(notifying_by_name("localhost")) else { return };
    let (admin, frontend) = (gateway.new_caller(&["admin", "--admin"]), gateway.daemon("capitoline-frontend"));
    let lookups = frontend.children().remove(0);
    lookups.signal(Signal::SIGKILL);
    wait_until("the process to end", || !lookups.is_alive());
    send_a_test(&admin).assert_error(502, "vendor_error");
    wait_until("the frontend to stop", || !frontend.is_alive());
    send_a_test(&admin).ok();

    let lookups = gateway.daemon("capitoline-frontend").children().remove(0);
    gateway.daemon("capitoline-frontend").signal(Signal::SIGKILL);
    wait_until("the process to follow its frontend", || !lookups.is_alive());
}

#[test]
fn no_call_goes_to_a_spare_from_before_the_resolvers_files_were_replaced() {
    let Some(gateway) = up_with_own_etc(probe::site()) else { return };
    gateway.wait_for_provider(PROVIDER_ID, "spares", 1);
    replace_hosts(&gateway, "localhost");
    assert_eq!(gateway.owner.chat(&Act::Read("/etc/hosts".into()).request()).answer(), DONE);
}

#[test]
fn a_daemon_logs_to_the_journal_only_if_its_own_stderr_leads_there() {
    let site = Site::bare();
    fs::create_dir_all(site.path("run/systemd/journal")).unwrap();
    let journal = UnixDatagram::bind(site.path("run/systemd/journal/socket")).unwrap();
    journal.set_nonblocking(true).unwrap();
    let frontend = site.daemon_command("capitoline-frontend");
    let Some(mut inheriting) = after_mounting(&site, "mount --bind run /run", &frontend) else { return };

    // A desktop's terminal hands down the variable of the unit that it runs in.
    let mut daemon = Daemon::start(inheriting.env("JOURNAL_STREAM", "8:1"));
    daemon.wait_until("a line on stderr", |daemon| daemon.stderr().contains("listening on"));
    drop(daemon);

    let mut connected = site.command("/bin/sh");
    connected.args(["-c", r#"JOURNAL_STREAM=$(/usr/bin/stat -Lc %d:%i /proc/$$/fd/2) exec "$@""#, "sh"]);
    let daemon = Daemon::start(connected.arg(inheriting.get_program()).args(inheriting.get_args()));
    let mut entry = [0; 4096];
    wait_until("a line in the journal", || {
        journal.recv(&mut entry).is_ok_and(|length| String::from_utf8_lossy(&entry[..length]).contains("listening on"))
    });
    assert!(!daemon.stderr().contains("listening on"));
}
