//! `kind: api`, and discovery, which a server's listing makes easy to drive.

use std::io::{BufRead, BufReader, Write};

use capitoline_tests::harness::providers::api::{KEY, PROVIDER};
use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::common::*;

fn listing(ids: &[&str]) -> Site {
    let site = Site::with(&PROVIDER);
    site.vendor.list_models(ids);
    site
}

#[test]
fn the_key_and_the_sampling_settings_reach_the_server() {
    let gateway = Site::with(&PROVIDER).up();
    let sampling = json!({"temperature": 0.5, "top_p": 0.25, "max_tokens": 7, "seed": 3});
    let asked = merged(merged(chat(PROVIDER.model, "hi"), sampling.clone()), json!({"reasoning_effort": "high"}));
    assert_eq!(gateway.owner.chat(&asked).ok()["capitoline"]["ignored"], json!(["reasoning_effort"]));
    let request = gateway.vendor.only_request();
    assert_eq!(request.headers["authorization"], format!("Bearer {KEY}"));
    assert_eq!((merged(request.body.clone(), sampling), &request.prompt.effort), (request.body.clone(), &None));
}

#[test]
fn a_model_that_declares_levels_is_sent_the_nearest() {
    let models = json!({"models": {PROVIDER.model: {"efforts": ["low", "high"]}}});
    let gateway = Site::with(&PROVIDER).configure_provider(PROVIDER.name, models).up();
    assert_eq!(gateway.owner.chat(&chat(PROVIDER.model, "hi")).ok()["capitoline"]["effort"], "high");
    assert_eq!(gateway.vendor.only_request().prompt.effort.as_deref(), Some("high"));
}

#[test]
fn a_missing_key_file_is_named_and_its_return_needs_no_restart() {
    let site = Site::with(&PROVIDER);
    std::fs::remove_file(site.path("api.key")).unwrap();
    let gateway = site.up();
    assert!(gateway.provider(PROVIDER.name)["detail"].as_str().unwrap().contains("api_key_file"));
    gateway.owner.chat(&chat(PROVIDER.model, "hi")).assert_error(503, "auth_expired");
    gateway.write("api.key", "\u{feff}another\r\n");
    gateway.owner.chat(&chat(PROVIDER.model, "hi")).ok();
    assert_eq!(gateway.vendor.only_request().headers["authorization"], "Bearer another");
}

#[test]
fn a_name_with_no_version_follows_the_highest() {
    let gateway = listing(&["big-2.9-chat", "big-2.10-chat", "org/small"]).up();
    for (name, id) in
        [("local-big-chat", "big-2.10-chat"), ("local-big-2.9-chat", "big-2.9-chat"), ("local-org/small", "org/small")]
    {
        assert_eq!(gateway.owner.chat(&chat(name, "hi")).ok()["capitoline"]["cliModelId"], id);
    }
    gateway.owner.get("/v1/models/local-org/small").ok();
}

#[test]
fn every_page_of_a_listing_is_served() {
    let ids: Vec<_> = (0..45).map(|at| format!("org/m{at}x")).collect();
    let gateway = listing(&ids.iter().map(String::as_str).collect::<Vec<_>>()).up();
    let listed = gateway.owner.get("/v1/models").ok().to_string();
    assert!(ids.iter().all(|id| listed.contains(&format!("\"local-{id}\""))), "{listed}");
}

#[test]
fn a_new_id_is_served_a_dropped_one_is_retired_and_an_empty_listing_changes_nothing() {
    let first = listing(&["old", "kept"]).notifying().up();
    let admin = first.new_caller(&["admin", "--admin"]);
    let key = admin.key.clone().unwrap();
    // The first listing must be on record before it can change.
    first.wait_for_rows("notices WHERE subject = 'catalog local'", 1);
    first.vendor.list_models(&["kept", "new"]);
    Reply::from(admin.begin("/v1/admin/catalog-check", &"")).ok();
    first.wait_for_rows("notices WHERE state = 'kept new'", 1);

    first.vendor.list_models(&[]);
    let second = first.stop(Signal::SIGTERM).up();
    let admin = second.owner.with_key(&key);
    let listed = admin.get("/v1/models").ok();
    let names: Vec<&Value> = listed["data"].as_array().unwrap().iter().map(|model| &model["id"]).collect();
    assert!(names.contains(&&json!("local-new")) && !names.contains(&&json!("local-old")), "{names:?}");
    admin.chat(&chat("local-new", "hi")).ok();
    assert!(admin.chat(&chat("local-old", "hi")).assert_error(404, "unknown_model").contains("retired"));
    assert_eq!(second.vendor.notifications(), ["The models of local have changed. New: new. Retired: old."]);
}

#[test]
fn a_failed_check_takes_a_server_down_only_once_a_call_has_failed_too() {
    // It answers the first check, and hangs up on every caller after that.
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let elsewhere = json!({"base_url": format!("http://{}/v1", server.local_addr().unwrap())});
    std::thread::spawn(move || {
        let (mut first, _) = server.accept().unwrap();
        BufReader::new(&first).lines().map_while(Result::ok).find(String::is_empty);
        first.write_all(b"HTTP/1.1 404 Not Found\r\nconnection: close\r\ncontent-length: 0\r\n\r\n").unwrap();
        server.incoming().for_each(drop);
    });
    let gateway = Site::with(&PROVIDER).configure_provider(PROVIDER.name, elsewhere).up();
    Reply::from(gateway.new_caller(&["admin", "--admin"]).begin("/v1/admin/health-check", &"")).ok();
    assert_eq!(gateway.provider(PROVIDER.name)["state"], "ok");
    assert!(gateway.owner.chat(&chat(PROVIDER.model, "hi")).status >= 502);
    gateway.wait_for_provider(PROVIDER.name, "state", "failing");
}
