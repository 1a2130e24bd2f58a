//! Claude Code's usual login shows the model the account's email address, which only the owner may see.

use capitoline_tests::harness::providers::claude;
use serde_json::json;

use crate::common::*;

const EMAIL: &str = "owner@example.invalid";

fn with_usual_login(dir: &str) -> Site {
    let site = claude::signed_out(Site::bare());
    site.write(&format!("{dir}/.credentials.json"), &claude::credentials("sk-ant-oat01-usual").to_string());
    let account = json!({"emailAddress": EMAIL, "accountUuid": "a", "organizationUuid": "o"});
    site.write(&format!("{dir}/.claude.json"), &json!({"oauthAccount": account}).to_string());
    site
}

fn shows_email(gateway: &Gateway, client: &Client) -> bool {
    assert_serves(client);
    gateway.vendor.requests().pop().unwrap().prompt.mentions(EMAIL)
}

#[test]
fn a_token_hides_it_even_beside_the_usual_login() {
    let gateway = with_usual_login("state/runner/logins/claude").up();
    assert!(shows_email(&gateway, &gateway.owner));
    claude::sign_in(&gateway);
    assert!(!shows_email(&gateway, &gateway.owner));
}

#[test]
fn the_moment_that_a_login_is_borrowed_it_serves_only_the_owner() {
    let site = with_usual_login("home/.claude");
    claude::sign_in(&site);
    let gateway = site.up();
    let guest = gateway.new_caller(&["guest"]);
    assert!(!shows_email(&gateway, &guest));
    std::fs::remove_file(gateway.path("state/runner/logins/claude/capitoline-token.json")).unwrap();
    guest.chat(&ask("hi")).assert_error(403, "forbidden");
    assert!(shows_email(&gateway, &gateway.new_caller(&["me", "--owner"])));
}
