//! `capctl ask`, `status` and `keys`.

use crate::common::*;

#[test]
fn ask_takes_its_prompt_from_an_argument_or_from_stdin() {
    let gateway = site().up();
    assert_eq!(gateway.capctl(&["ask", MODEL, "[[say:by argument]]"]).output(), "by argument");
    assert_eq!(run(gateway.capctl_command().args(["ask", MODEL]), "[[say:by stdin]]").output(), "by stdin");
}

#[test]
fn ask_prints_words_as_they_come() {
    let gateway = site().up();
    let mut ask = Daemon::start(gateway.capctl_command().args(["ask", MODEL, HELD]));
    ask.wait_until("the first word", |ask| ask.stdout() == "one ");
    gateway.vendor.release();
    assert_eq!(ask.finish().output(), "one two");
}

#[test]
fn ask_fails_when_the_call_does() {
    let gateway = site().up();
    gateway.capctl(&["ask", "claude-hiaku", "hi"]).assert_complains(&["claude-haiku"]);
    let cut = gateway.capctl(&["ask", MODEL, "[[fail:cut]]"]);
    assert!(!cut.status.success() && !cut.stderr.is_empty(), "{cut:#?}");
}

#[test]
fn status_shows_each_provider_to_people_and_to_scripts() {
    let gateway = site().up();
    let table = gateway.capctl(&["status"]).output();
    assert!(table.lines().any(|line| line.contains(PROVIDER_ID) && line.contains(" ok")), "{table}");
    let status = gateway.capctl(&["status", "--json"]).json();
    assert!(status["providers"].as_array().unwrap().contains(&gateway.provider(PROVIDER_ID)), "{status}");
}

#[test]
fn with_no_gateway_running_it_says_how_to_start_one() {
    Site::bare().capctl(&["status"]).assert_complains(&["capctl up"]);
}

#[test]
fn a_key_is_printed_alone_once_and_never_listed() {
    let gateway = Site::bare().up();
    let key = gateway.capctl(&["keys", "create", "laptop", "--project", "home"]).output();
    assert!(key.starts_with("cap_") && key.len() >= 4 + 43 && !key.contains(char::is_whitespace), "{key}");
    let json = gateway.capctl(&["keys", "list", "--json"]).json().to_string();
    for listing in [json, gateway.capctl(&["keys", "list"]).output()] {
        assert!(listing.contains("laptop") && listing.contains("home") && !listing.contains(&key), "{listing}");
    }
}

#[test]
fn a_taken_or_unknown_key_name_is_an_error() {
    let gateway = Site::bare().up();
    let first = gateway.new_caller(&["laptop"]);
    gateway.capctl(&["keys", "create", "laptop"]).assert_complains(&["laptop"]);
    gateway.capctl(&["keys", "revoke", "tablet"]).assert_complains(&["tablet"]);
    first.get("/v1/models").ok();
}
