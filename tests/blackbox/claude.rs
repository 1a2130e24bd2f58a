//! What only Claude Code has: its aliases, its logins and its quota windows.

use std::fs::File;
use std::io::Write;

use capitoline_tests::harness::providers::claude;
use capitoline_tests::standin::SHORT_WINDOW_USED;
use nix::pty::openpty;
use serde_json::json;

use crate::common::*;

const OWN_TOKEN: &str = "sk-ant-oat01-made-up-by-the-clis-own-sign-in";

fn bearer(gateway: &Gateway) -> String {
    let request = gateway.vendor.requests().pop().unwrap();
    request.headers["authorization"].to_str().unwrap().replace("Bearer ", "")
}

fn with_credentials_in(dir: &str) -> Site {
    let site = claude::signed_out(Site::bare());
    site.write(&format!("{dir}/.credentials.json"), &claude::credentials(OWN_TOKEN).to_string());
    site
}

#[test]
fn each_alias_reaches_its_own_family() {
    let gateway = site().up();
    for name in ["claude-fable", "claude-opus", "claude-sonnet", "claude-haiku", "claude-opus-1m"] {
        gateway.owner.chat(&chat(name, "hi")).ok();
        let asked = &gateway.vendor.requests().pop().unwrap().prompt.model;
        assert!(asked.starts_with(name.trim_end_matches("-1m")), "{name} ran {asked}");
    }
}

#[test]
fn a_signed_out_claude_says_what_to_run_and_serves_after_the_login() {
    let gateway = claude::signed_out(Site::bare()).up();
    assert!(gateway.up.stdout().contains("login claude"));
    gateway.owner.chat(&ask("hi")).assert_error(503, "auth_expired");

    claude::sign_in(&gateway);
    gateway.wait_for_provider("claude", "state", "ok");
    assert_serves(&gateway.owner);
    assert_eq!(bearer(&gateway), claude::TOKEN);
}

#[test]
fn login_refuses_what_is_not_a_token() {
    let site = claude::signed_out(Site::bare());
    run(site.capctl_command().args(["login", "claude"]), "\n").assert_complains(&["token"]);
}

#[test]
fn on_a_terminal_login_runs_the_clis_own_sign_in_and_then_takes_the_token() {
    let site = Site::bare().with_cli("claude", &probe::binary());
    let terminal = openpty(None, None).unwrap();
    let mut login = Daemon::start_reading(site.capctl_command().args(["login", "claude"]), terminal.slave.into());
    login.wait_until("the request for the token", |login| login.stderr().to_lowercase().contains("paste"));
    let mut keyboard = File::from(terminal.master);
    writeln!(keyboard, "{}", claude::TOKEN).unwrap();
    assert!(login.finish().output().contains(probe::SIGN_IN));
    assert_eq!(paths::files_holding(&site.path("state/runner/logins/claude"), claude::TOKEN).len(), 1);
}

#[test]
fn a_token_refresh_that_cannot_get_its_lock_is_not_a_lost_login() {
    let site = claude::signed_out(Site::bare()).configure(json!({"dispatch": {"attempts": 1}}));
    let login = "state/runner/logins/claude";
    site.write(&format!("{login}/.credentials.json"), &claude::credentials(OWN_TOKEN).to_string());
    let gateway = site.configure_provider("claude", json!({"spares": 0})).up();
    let expired = merged(claude::credentials(OWN_TOKEN), json!({"claudeAiOauth": {"expiresAt": 1}}));
    std::fs::create_dir(gateway.path(login).join(".oauth_refresh.lock")).unwrap();
    gateway.write(&format!("{login}/.credentials.json"), &expired.to_string());
    gateway.owner.chat(&ask("hi")).assert_error(502, "vendor_error");
    assert_ne!(gateway.provider("claude")["state"], "signed_out");
}

#[test]
fn after_an_empty_or_cut_answer_it_is_killed_at_once_unless_its_login_refreshes() {
    let login = "state/runner/logins/claude";
    for refreshes in [false, true] {
        let site = Site::bare().with_cli("claude", &probe::binary());
        if refreshes {
            site.write(&format!("{login}/.credentials.json"), &claude::credentials(OWN_TOKEN).to_string());
        } else {
            claude::sign_in(&site);
        }
        let gateway = site.configure_provider("claude", json!({"spares": 0})).up();
        for (text, stop_reason, status) in [("", "end_turn", 502), ("Half", "max_tokens", 200)] {
            let falter = probe::Falter { text: text.into(), stop_reason: stop_reason.into() };
            assert_eq!(gateway.owner.chat(&ask(&json!(falter).to_string())).status, status);
            wait_until("the CLI to end", || gateway.cli_processes().is_empty());
            let warned = std::fs::remove_file(gateway.path(login).join(probe::WARNED)).is_ok();
            assert_eq!(warned, refreshes, "after {stop_reason}");
        }
    }
}

#[test]
fn a_prompt_that_the_cli_itself_finds_too_long_never_reaches_the_vendor() {
    let gateway = site().up();
    gateway.owner.chat(&ask(&"word ".repeat(1_300_000))).assert_error(400, "context_length_exceeded");
    assert!(gateway.vendor.requests().is_empty());
}

#[test]
fn a_login_dir_is_used_as_it_is() {
    let gateway = with_credentials_in("elsewhere").configure_provider("claude", json!({"login_dir": "elsewhere"})).up();
    assert_serves(&gateway.new_caller(&["guest"]));
    assert_eq!(bearer(&gateway), OWN_TOKEN);
}

#[test]
fn a_borrowed_login_serves_only_the_owner() {
    let gateway = with_credentials_in("home/.claude").up();
    assert!(gateway.up.stdout().contains(".claude"), "up should say that it borrows the login");
    gateway.new_caller(&["guest"]).chat(&ask("hi")).assert_error(403, "forbidden");
    assert!(gateway.vendor.requests().is_empty());

    assert_serves(&gateway.owner);
    assert_serves(&gateway.new_caller(&["root", "--admin"]));
    assert_eq!(gateway.capctl(&["ask", MODEL, "hi"]).output(), "ok");
    assert_eq!(bearer(&gateway), OWN_TOKEN);
}

#[test]
fn quota_windows_are_read_from_a_call() {
    let gateway = site().up();
    assert_serves(&gateway.owner);
    wait_until("the five-hour window", || {
        let windows = gateway.provider("claude")["windows"].clone();
        windows.as_array().unwrap().iter().any(|window| window["used"] == SHORT_WINDOW_USED)
    });
    gateway.vendor.only_request();
}
