//! What a CLI, and the frontend, cannot do. Each act is first shown to succeed unconfined.

use std::ffi::OsStr;
use std::net::TcpListener;
use std::os::unix::net::UnixStream;
use std::process::Command;

use landlock::{AccessNet, CompatLevel, Compatible, Ruleset, RulesetAttr, Scope};
use serde_json::json;

use crate::common::probe::{Act, DONE};
use crate::common::*;

#[track_caller]
fn assert_denied(gateway: &Gateway, acts: &[Act]) {
    for act in acts {
        assert_eq!(act.unconfined(gateway), DONE, "{act:?}, unconfined");
        assert_eq!(gateway.owner.chat(&act.request()).answer(), "PermissionDenied", "{act:?}");
    }
}

/// Whether this kernel can enforce what `ask` adds to a rule set.
fn kernel_enforces<E>(what: &str, ask: impl FnOnce(Ruleset) -> Result<Ruleset, E>) -> bool {
    let enforced = ask(Ruleset::default().set_compatibility(CompatLevel::HardRequirement)).is_ok();
    if !enforced {
        eprintln!("skipped: this kernel's Landlock cannot restrict {what}");
    }
    enforced
}

#[test]
fn a_cli_can_use_its_login_its_own_directory_and_its_vendor() {
    let gateway = probe::site().up();
    let own = gateway.path("state/runner/logins/claude/refreshed");
    for act in
        [Act::Write(own.clone()), Act::Read(own), Act::Write("scratch".into()), Act::ConnectTcp(gateway.vendor.port())]
    {
        assert_eq!(gateway.owner.chat(&act.request()).answer(), DONE, "{act:?}");
    }
    assert_eq!(gateway.owner.chat(&Act::Read("scratch".into()).request()).answer(), "NotFound");
}

#[test]
fn a_cli_cannot_read_what_is_not_its_own() {
    let gateway = probe::site().up();
    let frontend = gateway.daemon("capitoline-frontend").pid();
    let acts = [
        Act::Read(gateway.write("state/runner/logins/codex/auth.json", "another login")),
        Act::Read(gateway.write("state/runner/sandboxes/call-another/prompt", "another call")),
        Act::List(gateway.path("state/runner/sandboxes")),
        Act::Read(gateway.path("state/frontend/usage.sqlite")),
        Act::Read(gateway.path("overlay.yaml")),
        Act::Read(gateway.write("home/.ssh/id_ed25519", "the user's key")),
        Act::List("/proc".into()),
        Act::Read(format!("/proc/{frontend}/cmdline").into()),
    ];
    assert_denied(&gateway, &acts);
}

#[test]
fn a_cli_cannot_write_outside() {
    let gateway = probe::site().up();
    let places =
        ["new", "home/.profile", "state/frontend/new", "state/runner/logins/new", "state/runner/sandboxes/new"];
    assert_denied(&gateway, &places.map(|place| Act::Write(gateway.path(place))));
    assert_denied(&gateway, &[Act::Truncate(gateway.write("home/notes", "precious"))]);
}

#[test]
fn a_path_granted_in_configuration_can_be_read_but_not_written() {
    let site = probe::site().configure_provider(PROVIDER_ID, json!({"sandbox": {"read": ["granted"]}}));
    let file = site.write("granted/file", "text");
    let gateway = site.up();
    assert_eq!(gateway.owner.chat(&Act::Read(file.clone()).request()).answer(), DONE);
    assert_denied(&gateway, &[Act::Write(file.clone()), Act::Truncate(file)]);
}

#[test]
fn a_cli_cannot_reach_the_daemons_sockets_or_listen() {
    let gateway = probe::site().up();
    let socket = |name| Act::ConnectUnix(gateway.path("state/run").join(name));
    assert_denied(&gateway, &[socket("runner.sock"), socket("admin.sock"), Act::Listen]);
}

#[test]
fn a_cli_cannot_connect_to_another_port() {
    if kernel_enforces("TCP", |rules| rules.handle_access(AccessNet::ConnectTcp)) {
        let neighbour = TcpListener::bind("127.0.0.1:0").unwrap();
        assert_denied(&probe::site().up(), &[Act::ConnectTcp(neighbour.local_addr().unwrap().port())]);
    }
}

#[test]
fn a_cli_cannot_signal_the_runner() {
    if kernel_enforces("signals", |rules| rules.scope(Scope::Signal)) {
        let gateway = probe::site().up();
        assert_denied(&gateway, &[Act::Signal(gateway.daemon("capitoline-runner").pid())]);
    }
}

#[test]
fn a_cli_gets_the_configured_variables_and_inherits_none() {
    let site = probe::site().env("ANTHROPIC_API_KEY", "made-up").env("COUNCIL_TOKEN", "made-up-0123456789abcdef");
    let settings = json!({"env": {"FROM_ENV": "1"}, "env_file": site.write("claude.env", "FROM_FILE=1\n")});
    let gateway = site.configure_provider(PROVIDER_ID, settings).up();
    for name in ["ANTHROPIC_API_KEY", "COUNCIL_TOKEN", "CAPITOLINE_OVERLAY"] {
        let act = Act::Variable(name.into());
        assert_eq!(act.unconfined(&gateway), DONE);
        assert_eq!(gateway.owner.chat(&act.request()).answer(), "NotFound", "{name}");
    }
    for name in ["FROM_ENV", "FROM_FILE"] {
        assert_eq!(gateway.owner.chat(&Act::Variable(name.into()).request()).answer(), DONE, "{name}");
    }
}

#[test]
fn without_landlock_no_cli_runs_and_the_gateway_says_why() {
    let (site, probe) = (site(), probe::binary());
    let mut up = site.product_command(&[probe.as_os_str(), OsStr::new("without-landlock")], "capctl");
    let gateway = Gateway::start(up.arg("up"), site);
    assert!(gateway.up.stdout().contains("Landlock"));
    gateway.owner.chat(&ask("hi")).assert_error(503, "model_unavailable");
    assert!(gateway.cli_processes().is_empty() && gateway.vendor.requests().is_empty());
}

#[test]
fn without_landlock_no_sign_in_runs_and_a_piped_token_is_kept_with_a_warning() {
    let (site, probe) = (probe::site().with_cli("codex", &probe::binary()), probe::binary());
    let capctl = || site.product_command(&[probe.as_os_str(), OsStr::new("without-landlock")], "capctl");
    run(capctl().args(["login", "codex"]), "").assert_complains(&["cannot sign in", "Landlock"]);

    let token = format!("{}-piped", providers::claude::TOKEN);
    let piped = run(capctl().args(["login", "claude"]), &token);
    assert!(piped.status.success() && piped.stderr.contains("Landlock"), "{piped:#?}");
    assert_eq!(paths::files_holding(&site.path("state/runner/logins/claude"), &token).len(), 1);
}

/// What `intruder.c` reports from inside a frontend.
fn intrude(site: &Site, flags: &[&str], targets: &[String]) -> String {
    let (source, intruder) = (concat!(env!("CARGO_MANIFEST_DIR"), "/blackbox/intruder.c"), site.path("intruder.so"));
    run(Command::new("cc").args(["-shared", "-fPIC", source, "-o"]).arg(&intruder), "").output();
    let mut command = site.daemon_command("capitoline-frontend");
    let mut frontend = Daemon::start(command.args(flags).env("LD_PRELOAD", intruder).env("TARGETS", targets.join(":")));
    frontend.wait_until("a connection is served", |frontend| {
        let _connection = UnixStream::connect(site.path("state/run/admin.sock"));
        frontend.stderr().contains("serving is over")
    });
    frontend.stderr()
}

#[track_caller]
fn assert_lost(log: &str, act: &str) {
    let did = |when, outcome| log.contains(&format!("{when} {act}: {outcome}"));
    assert!(did("loading", "done") && did("serving", "denied") && !did("serving", "done"), "{act}: {log}");
}

#[test]
fn the_frontend_cannot_read_a_login_or_the_users_home_even_as_the_same_user() {
    let site = Site::bare();
    let secrets = ["state/runner/logins/claude/login", "state/runner/sandboxes/call-a/prompt", "home/notes"];
    let targets = secrets.map(|path| site.write(path, "secret").display().to_string());
    let log = intrude(&site, &[], &targets);
    targets.iter().for_each(|target| assert_lost(&log, target));
}

#[test]
fn the_filter_leaves_no_way_to_a_user_namespace() {
    let log = intrude(&Site::bare(), &[], &[]);
    if !log.contains("loading clone3: done") {
        return eprintln!("skipped: this host lets no one make a user namespace");
    }
    ["clone", "clone3"].iter().for_each(|call| assert_lost(&log, call));
}

#[test]
fn under_up_the_frontend_can_open_no_unix_socket() {
    assert_lost(&intrude(&Site::bare(), &["--up"], &[]), "a Unix socket");
}
