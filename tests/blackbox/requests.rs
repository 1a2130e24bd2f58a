//! Each field of a request is honoured, reported as ignored, or refused by name.

use base64::prelude::*;
use image::ImageFormat;
use serde_json::{Value, json};

use crate::common::*;
use crate::content::{ask_about, data_url, picture};

#[test]
fn the_nearest_effort_runs_and_is_reported() {
    let gateway = site().up();
    let cases = [
        (None, "medium"),
        (Some("none"), "low"),
        (Some("minimal"), "low"),
        (Some("high"), "high"),
        (Some("ultra"), "max"),
    ];
    for (asked, ran) in cases {
        let completion = gateway.owner.chat(&ask_with("hi", json!({"reasoning_effort": asked}))).ok();
        assert_eq!(completion["capitoline"]["effort"], ran);
        assert_eq!(gateway.vendor.requests().pop().unwrap().prompt.effort.as_deref(), Some(ran));
    }
}

#[test]
fn fields_that_a_cli_cannot_honour_are_listed_as_ignored() {
    let gateway = site().up();
    let reply = gateway.owner.chat(&ask_with("hi", json!({"temperature": 0.2, "max_tokens": 5, "invented": true})));
    let in_body: Vec<String> = serde_json::from_value(reply.ok()["capitoline"]["ignored"].clone()).unwrap();
    let in_header = reply.header("x-capitoline-ignored").split(',').map(|name| name.trim().to_owned()).collect();
    for mut names in [in_body, in_header] {
        names.sort();
        assert_eq!(names, ["invented", "max_tokens", "temperature"]);
    }
}

#[test]
fn null_empty_and_default_values_pass_without_remark() {
    let gateway = site().up();
    let fields = json!({
        "temperature": null, "stop": [], "stream": null, "n": 1, "logprobs": false, "tools": [],
        "response_format": {"type": "text"}, "stream_options": null,
    });
    let reply = gateway.owner.chat(&ask_with("hi", fields));
    assert_eq!(reply.ok()["capitoline"]["ignored"], json!([]));
    assert!(!reply.headers.contains_key("x-capitoline-ignored"));
}

#[test]
fn an_invalid_or_unsupported_field_is_refused_by_name() {
    let gateway = site().up();
    let cases = [
        ("model", Value::Null),
        ("model", json!(7)),
        ("messages", Value::Null),
        ("messages", json!([])),
        ("messages", json!("hi")),
        ("messages", json!([{"role": "wizard", "content": "hi"}])),
        ("messages", json!([{"role": "user", "content": 7}])),
        ("messages", json!([{"role": "user", "content": " \n"}])),
        ("messages", json!([{"role": "user", "content": [{"type": "input_audio", "input_audio": {}}]}])),
        ("stream", json!("yes")),
        ("stop", json!(7)),
        ("reasoning_effort", json!("heroic")),
        ("n", json!(2)),
        ("logprobs", json!(true)),
        ("functions", json!([{"name": "f"}])),
        ("response_format", json!({"type": "yaml"})),
    ];
    for (field, value) in cases {
        println!("{field}: {value}");
        gateway.owner.chat(&ask_with("hi", Value::from_iter([(field, value)]))).assert_refuses(field);
    }
    assert!(gateway.vendor.requests().is_empty());
}

#[test]
fn a_body_that_is_not_a_json_object_is_a_400_that_says_so() {
    let gateway = site().up();
    for body in ["", "{\"model\": ", "[]", "{} {}", &"[".repeat(100_000)] {
        let message = gateway.owner.chat(&body).assert_error(400, "bad_request");
        assert!(message.contains("JSON"), "{message}");
    }
    assert_serves(&gateway.owner);
}

#[test]
fn a_remote_or_corrupt_image_is_refused() {
    let gateway = site().up();
    let png = picture(ImageFormat::Png);
    let urls = [
        format!("{}/picture.png", gateway.vendor.url()),
        "data:image/png;base64,not base64!".into(),
        format!("data:image/png;base64,{}", BASE64_STANDARD.encode("not a picture")),
        format!("data:image/svg+xml;base64,{}", BASE64_STANDARD.encode("<svg/>")),
        data_url(&png).replace(&png.base64, &png.base64[..64]),
    ];
    for url in urls {
        println!("{url}");
        gateway.owner.chat(&ask_about(MODEL, &[url])).assert_refuses("messages");
    }
    assert!(gateway.vendor.requests().is_empty());
}

#[test]
fn an_unknown_route_gets_the_usual_error_and_each_response_its_own_id() {
    let gateway = Site::bare().up();
    let (unknown, health) = (gateway.owner.get("/v1/nothing"), gateway.owner.get("/health"));
    unknown.assert_error(404, "not_found");
    assert_ne!(unknown.header("x-request-id"), health.header("x-request-id"));
}
