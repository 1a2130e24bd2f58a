//! Keys and tokens.

use std::io::{Read, Write};

use nix::sys::signal::Signal;

use crate::common::*;

const TOKEN_A: &str = "token-a-0123456789abcdef";
const TOKEN_B: &str = "token-b-0123456789abcdef";

#[track_caller]
fn assert_locked_out(client: &Client) {
    client.chat(&ask("hi")).assert_error(401, "unauthorized");
    client.get("/v1/models").assert_error(401, "unauthorized");
}

fn project_of(gateway: &Gateway, client: &Client) -> String {
    let reply = client.chat(&ask("hi"));
    reply.ok();
    let id = reply.header("x-request-id");
    let row = wait_for("its usage row", || gateway.usage_rows(1).into_iter().find(|row| row["request_id"] == id));
    row["project"].as_str().unwrap().into()
}

#[test]
fn no_key_and_a_wrong_key_are_a_401() {
    let gateway = site().up();
    assert_locked_out(&gateway.owner.keyless());
    assert_locked_out(&gateway.owner.with_key(&format!("{}x", gateway.owner.key.as_ref().unwrap())));
    gateway.owner.keyless().get("/v1/nothing").assert_error(401, "unauthorized");
    assert!(gateway.vendor.requests().is_empty());
}

#[test]
fn the_credential_is_checked_before_the_body_is_read() {
    let gateway = Site::bare().up();
    let mut connection = gateway.owner.connect();
    connection.write_all(gateway.owner.keyless().chat_head(1000).as_bytes()).unwrap();
    let mut status = [0; 12];
    connection.read_exact(&mut status).unwrap();
    assert_eq!(&status, b"HTTP/1.1 401");
}

#[test]
fn a_key_works_in_each_of_its_headers() {
    let gateway = Site::bare().up();
    for header in ["x-api-key", "x-council-token"] {
        gateway.owner.keyless().with_header(header, gateway.owner.key.as_ref().unwrap()).get("/v1/models").ok();
    }
}

#[test]
fn a_keys_project_is_its_name_unless_one_is_given() {
    let gateway = site().up();
    assert_eq!(project_of(&gateway, &gateway.new_caller(&["laptop"])), "laptop");
    assert_eq!(project_of(&gateway, &gateway.new_caller(&["phone", "--project", "home"])), "home");
}

#[test]
fn revoking_a_key_acts_at_once_and_on_that_key_alone() {
    let gateway = Site::bare().up();
    let guest = gateway.new_caller(&["guest"]);
    guest.get("/v1/models").ok();
    gateway.capctl(&["keys", "revoke", "guest"]).output();
    assert_locked_out(&guest);
    gateway.owner.get("/v1/models").ok();
}

#[test]
fn with_the_last_key_revoked_the_gateway_is_closed_even_after_a_restart() {
    let gateway = Site::bare().up();
    let key = gateway.owner.key.clone().unwrap();
    gateway.capctl(&["keys", "revoke", "owner"]).output();
    assert_locked_out(&gateway.owner);
    assert_locked_out(&gateway.owner.keyless());

    let gateway = gateway.stop(Signal::SIGTERM).up();
    assert_locked_out(&gateway.owner.with_key(&key));
    assert_locked_out(&gateway.owner.keyless());
}

#[test]
fn only_an_admin_reaches_the_admin_routes() {
    let gateway = Site::bare().env("COUNCIL_ADMIN_TOKEN", TOKEN_A).env("COUNCIL_TOKEN", TOKEN_B).up();
    for admin in [gateway.new_caller(&["root", "--admin"]), gateway.owner.with_key(TOKEN_A)] {
        admin.get("/v1/admin/keys").ok();
    }
    for other in [gateway.owner.clone(), gateway.owner.with_key(TOKEN_B)] {
        other.get("/v1/admin/keys").assert_error(403, "forbidden");
    }
}

#[test]
fn tokens_from_the_environment_name_their_projects() {
    for projects in [format!("alpha:{TOKEN_A}"), format!(r#"{{"alpha": "{TOKEN_A}"}}"#)] {
        let site = site().env("COUNCIL_PROJECTS", projects).env("COUNCIL_TOKEN", TOKEN_B);
        let gateway = site.env("COUNCIL_ADMIN_TOKEN", "").up();
        assert_eq!(project_of(&gateway, &gateway.owner.with_key(TOKEN_A)), "alpha");
        assert_eq!(project_of(&gateway, &gateway.owner.with_key(TOKEN_B)), "default");
        assert_locked_out(&gateway.owner.keyless().with_header("x-council-token", ""));
    }
}

#[test]
fn a_short_or_shared_token_stops_the_start_and_is_not_printed() {
    let shared = format!("a:{TOKEN_A},b:{TOKEN_A}");
    for (variable, value, token) in
        [("COUNCIL_TOKEN", "tiny-token", "tiny-token"), ("COUNCIL_PROJECTS", &shared, TOKEN_A)]
    {
        let refused = Site::bare().env(variable, value).capctl(&["up"]);
        refused.assert_complains(&[variable]);
        assert!(!refused.stderr.contains(token), "{refused:#?}");
    }
}
