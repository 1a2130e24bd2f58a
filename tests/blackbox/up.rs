//! `capctl up`.

use std::os::unix::fs::{PermissionsExt, symlink};

use capitoline_tests::harness::providers::claude;
use nix::sys::signal::Signal;
use serde_json::json;

use crate::common::*;

#[test]
fn with_no_cli_it_still_starts_and_says_what_to_run() {
    let gateway = Site::bare().up();
    assert!(gateway.up.stdout().contains("npm install -g @anthropic-ai/claude-code"));
    assert_eq!(gateway.provider(PROVIDER_ID)["state"], "missing");
    assert_eq!(gateway.owner.get("/v1/models").ok()["data"], json!([]));
    gateway.owner.chat(&ask("hi")).assert_error(503, "model_unavailable");
}

#[test]
fn a_cli_is_found_on_path() {
    let site = site().configure_provider(PROVIDER_ID, json!({"binary": "claude"}));
    symlink(claude::binary(), site.path("bin/claude")).unwrap();
    assert_serves(&site.up().owner);
}

#[test]
fn the_curl_that_it_prints_works() {
    let gateway = site().up();
    gateway.vendor.script(capitoline_tests::standin::Rule::new("[[say:Salve]]"));
    let banner = gateway.up.stdout();
    let example = &banner[banner.find("curl http://").unwrap()..];
    let printed = run(gateway.command("/bin/sh").env("PATH", "/usr/bin").args(["-c", example]), "").output();
    assert!(printed.contains("Salve"), "{printed}");
}

#[test]
fn the_owners_key_is_shown_once_and_lasts() {
    let first = Site::bare().up();
    let key = first.owner.key.clone().unwrap();
    let second = first.stop(Signal::SIGTERM).up();
    assert!(!second.up.stdout().contains(&key));
    assert_eq!(second.capctl(&["keys", "list", "--json"]).output().matches("\"name\"").count(), 1);
    second.owner.with_key(&key).get("/v1/models").ok();
}

#[test]
fn sigint_or_sigterm_stops_everything() {
    for signal in [Signal::SIGINT, Signal::SIGTERM] {
        let gateway = site().up();
        assert_serves(&gateway.owner);
        let processes = gateway.up.process().descendants();
        let site = gateway.stop(signal);
        wait_until("every process to end", || !processes.iter().any(Process::is_alive));
        wait_until("the call directories to go", || paths::entries(&site.path("state/runner/sandboxes")).is_empty());
    }
}

#[test]
fn the_daemons_do_not_outlive_a_killed_up() {
    let gateway = site().up();
    let processes = gateway.up.process().descendants();
    gateway.up.process().signal(Signal::SIGKILL);
    wait_until("every process to end", || !processes.iter().any(Process::is_alive));
}

#[test]
fn a_second_up_in_the_same_directory_is_refused_and_harms_nothing() {
    let gateway = site().up();
    gateway.capctl(&["up"]).assert_complains(&["already running"]);
    assert_serves(&gateway.new_caller(&["guest"]));
}

#[test]
fn the_daemons_hold_no_capabilities_and_their_state_is_private() {
    let gateway = site().up();
    for program in ["capitoline-frontend", "capitoline-runner"] {
        assert_eq!(u64::from_str_radix(&gateway.daemon(program).status("CapPrm"), 16), Ok(0), "{program}");
    }
    for dir in ["state/run", "state/frontend", "state/runner/logins/claude"] {
        assert_eq!(gateway.path(dir).metadata().unwrap().permissions().mode() & 0o077, 0, "{dir}");
    }
}
