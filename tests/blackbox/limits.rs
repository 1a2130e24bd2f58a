//! Each limit refuses by its name, before any model is asked.

use std::io::{Read, Write};

use image::ImageFormat;
use serde_json::{Value, json};

use crate::common::*;
use crate::content::{ask_about, data_url, picture};

fn limited(limits: Value) -> Gateway {
    site().configure(Value::from_iter([("limits", limits)])).up()
}

#[track_caller]
fn assert_names(message: &str, limit: &str) {
    assert!(message.contains(limit), "{message}");
}

#[test]
fn an_oversized_body_is_a_413_before_it_is_sent() {
    let gateway = Site::bare().up();
    let mut connection = gateway.owner.connect();
    let head = gateway.owner.with_header("connection", "close").chat_head((32 << 20) + 1);
    connection.write_all(head.as_bytes()).unwrap();
    let mut response = String::new();
    connection.read_to_string(&mut response).unwrap();
    assert!(response.starts_with("HTTP/1.1 413"), "{response}");
    assert_names(&response, "limits.body_bytes");
}

#[test]
fn an_oversized_body_of_undeclared_length_is_a_413() {
    let gateway = limited(json!({"body_bytes": 1000}));
    let body = reqwest::blocking::Body::new(std::io::Cursor::new(ask(&"x".repeat(1000)).to_string()));
    let response = gateway.owner.request(reqwest::Method::POST, "/v1/chat/completions").body(body).send().unwrap();
    assert_names(&Reply::from(response).assert_error(413, "bad_request"), "limits.body_bytes");
}

#[test]
fn too_many_messages_are_refused() {
    let gateway = limited(json!({"messages": 3}));
    let with = |count| ask_with("", json!({"messages": vec![json!({"role": "user", "content": "hi"}); count]}));
    gateway.owner.chat(&with(3)).ok();
    assert_names(&gateway.owner.chat(&with(4)).assert_refuses("messages"), "limits.messages");
}

#[test]
fn too_many_or_too_large_images_are_refused() {
    let url = data_url(&picture(ImageFormat::Png));
    for (limit, value) in [("images", 1), ("image_bytes", 20)] {
        let gateway = limited(Value::from_iter([(limit, value)]));
        let message = gateway.owner.chat(&ask_about(MODEL, &[url.clone(), url.clone()])).assert_refuses("messages");
        assert_names(&message, &format!("limits.{limit}"));
    }
}

#[test]
fn an_endless_answer_is_cut_off_as_an_error() {
    let gateway = limited(json!({"answer_bytes": 100}));
    let reply = gateway.owner.chat(&ask(&format!("[[say:{}]]", "word ".repeat(50))));
    assert_names(&reply.assert_error(502, "bad_output"), "limits.answer_bytes");
}

#[test]
fn request_bodies_share_one_budget() {
    let gateway = limited(json!({"body_bytes": 4000, "bodies_held_bytes": 4000}));
    let large = ask(&format!("{HELD}{}", "x".repeat(3000)));
    let mut first = gateway.owner.stream(&large);
    first.read_until(|seen| !seen.text().is_empty());
    assert_names(&gateway.owner.chat(&large).assert_error(503, "busy"), "limits.bodies_held_bytes");
    gateway.vendor.release();
    first.finish();
    wait_until("the budget to be free again", || gateway.owner.chat(&large).status == 200);
}

#[test]
fn a_client_that_never_finishes_its_headers_is_dropped() {
    let gateway = Site::bare().configure(json!({"limits": {"header_timeout_s": 1}})).up();
    let mut connection = gateway.owner.connect();
    connection.write_all(b"GET /health HTTP/1.1\r\n").unwrap();
    connection.read_to_end(&mut Vec::new()).expect("the gateway should have hung up");
}
