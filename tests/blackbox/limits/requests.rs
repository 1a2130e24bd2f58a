//! What one request may hold, at the shipped limits, through every way in.

use base64::prelude::*;
use image::ImageFormat;

use super::*;
use crate::content::{ask_about, data_url, picture};
use crate::mcp;

fn in_each_dialect(fields: [Value; 3]) -> impl Iterator<Item = (&'static str, Value)> {
    let bases = [chat(MODEL, "hi"), json!({"model": MODEL, "input": "hi"}), chat(MODEL, "hi")];
    [CHAT, RESPONSES, MESSAGES].into_iter().zip(bases.into_iter().zip(fields).map(|(base, more)| merged(base, more)))
}

fn messages(count: usize) -> [Value; 3] {
    let all = vec![json!({"role": "user", "content": "hi"}); count];
    [json!({"messages": all}), json!({"input": all}), json!({"messages": all})]
}

fn images(base64: &str, count: usize) -> [Value; 3] {
    let url = format!("data:image/png;base64,{base64}");
    let turn = |part| json!([{"role": "user", "content": vec![part; count]}]);
    [
        json!({"messages": turn(json!({"type": "image_url", "image_url": {"url": url}}))}),
        json!({"input": turn(json!({"type": "input_image", "image_url": url}))}),
        json!({"messages": turn(json!({"type": "image", "source": {"type": "base64", "data": base64}}))}),
    ]
}

fn tools(count: usize, schema: &Value) -> [Value; 3] {
    let tools: Value = (0..count).map(|number| json!({"name": format!("f{number}"), "parameters": schema})).collect();
    [(); 3].map(|()| json!({"tools": tools}))
}

fn formats(schema: &Value) -> [Value; 3] {
    let format = json!({"type": "json_schema", "schema": schema});
    let chat = json!({"response_format": {"type": "json_schema", "json_schema": {"schema": schema}}});
    [chat, json!({"text": {"format": format}}), json!({"output_config": {"format": format}})]
}

fn long_schema() -> Value {
    json!({"type": "object", "description": "x".repeat(256 << 10)})
}

fn long_image() -> String {
    BASE64_STANDARD.encode(vec![0; (10 << 20) + 1])
}

#[test]
fn every_dialect_serves_up_to_each_limit() {
    let (gateway, png) = (limited(json!({})), picture(ImageFormat::Png).base64);
    for fields in [messages(10_000), images(&png, 16), tools(256, &json!({}))] {
        in_each_dialect(fields).for_each(|(route, body)| drop(post(&gateway.owner, route, &body).ok()));
    }
}

#[test]
fn every_dialect_refuses_past_each_limit() {
    let (gateway, png) = (limited(json!({})), picture(ImageFormat::Png).base64);
    let unknown: Value = (0..65).map(|number| (format!("field{number}"), number)).collect();
    let cases = [
        (messages(10_001), "limits.messages"),
        (images(&png, 17), "limits.images"),
        (images(&long_image(), 1), "limits.image_bytes"),
        (tools(257, &json!({})), "limits.tools"),
        (tools(1, &long_schema()), "limits.schema_bytes"),
        (formats(&long_schema()), "limits.schema_bytes"),
        ([(); 3].map(|()| unknown.clone()), "over 64 unknown fields"),
    ];
    within_memory(&gateway, 128, || {
        for (fields, limit) in cases {
            in_each_dialect(fields).for_each(|(to, body)| assert_refused(&post(&gateway.owner, to, &body), 400, limit));
        }
    });
    for (route, field) in [(CHAT, "stop"), (MESSAGES, "stop_sequences")] {
        for (stops, limit) in [(vec!["x".to_owned(); 33], "32"), (vec!["x".repeat(257)], "256")] {
            let body = merged(chat(MODEL, "hi"), Value::from_iter([(field, stops)]));
            assert_refused(&post(&gateway.owner, route, &body), 400, limit);
        }
    }
    assert!(gateway.vendor.requests().is_empty());
}

#[test]
fn mcp_consultations_and_the_console_refuse_past_theirs() {
    let gateway = limited(json!({}));
    let (owner, visitor) = (&gateway.owner, Visitor::signed_in(&gateway.owner));
    for (fields, limit) in [
        (json!({"mode": "verify", "claims": vec!["a"; 501]}), "limits.claims"),
        (json!({"schema": long_schema()}), "limits.schema_bytes"),
        (json!({"tags": vec!["a"; 33]}), "the most is 32"),
        (json!({"name": "a".repeat(201)}), "200 characters"),
    ] {
        let request = merged(json!({"prompt": "hi"}), fields);
        assert_refused(&owner.consult(&request), 400, limit);
        assert_names(&mcp::call(owner, "consult", &request).to_string(), limit);
    }
    let dense = json!({"prompt": "hi", "tags": vec![""; 20_000]});
    for route in [CONSULT, "/mcp"] {
        assert_refused(&post(owner, route, &dense), 413, "20000 JSON values");
    }
    let png = data_url(&picture(ImageFormat::Png));
    for (images, limit) in [(vec![png; 17], "limits.images"), (vec![long_image()], "limits.image_bytes")] {
        let arguments = json!({"model": MODEL, "prompt": "hi", "images": images});
        assert_names(&mcp::call(owner, "ask_model", &arguments).to_string(), limit);
    }
    for (field, text, limit) in [("claims", "a\n".repeat(501), "limits.claims"), ("tags", "a,".repeat(33), "is 32")] {
        assert_refused(&visitor.post("/ui/ask", &[("mode", "verify"), (field, &text), ("claims", "a")]), 400, limit);
    }
    assert_refused(&visitor.post("/ui/sign-in", &[("key", &"a".repeat(8 << 10))]), 400, "too long");
    assert!(gateway.vendor.requests().is_empty() && owner.job_ids("").is_empty());
}

#[test]
fn a_small_image_of_too_many_pixels_is_refused() {
    let gateway = limited(json!({}));
    let mut gif = BASE64_STANDARD.decode(crate::dialects::GIF).unwrap();
    // Its width and its height.
    gif[6..10].fill(0xff);
    let url = format!("data:image/gif;base64,{}", BASE64_STANDARD.encode(gif));
    within_memory(&gateway, 32, || assert_refused(&gateway.owner.chat(&ask_about(MODEL, &[url])), 400, "pixels"));
}

#[test]
fn a_compressed_body_is_refused_as_that() {
    let gateway = Site::bare().up();
    let encoded = |name| gateway.owner.with_header("content-encoding", name).chat(&chat("none", "hi"));
    assert!(encoded("zstd").assert_error(400, "bad_request").contains("compressed"));
    encoded("utf-8").assert_error(404, "unknown_model");
}

#[test]
fn an_oversized_body_is_a_413_before_it_is_sent() {
    let gateway = limited(json!({}));
    let client = gateway.owner.with_header("connection", "close").with_header("origin", &gateway.owner.url);
    for route in [CHAT, RESPONSES, MESSAGES, CONSULT, "/v1/images/generations", "/mcp", "/ui/ask"] {
        let mut connection = client.connect();
        connection.write_all(client.chat_head((32 << 20) + 1).replace(CHAT, route).as_bytes()).unwrap();
        let response = last_words(connection);
        assert!(response.starts_with("HTTP/1.1 413"), "{response}");
        assert_names(&response, "limits.body_bytes");
    }
}

#[test]
fn an_oversized_body_of_undeclared_length_is_a_413() {
    let gateway = limited(json!({"body_bytes": 1000}));
    let body = reqwest::blocking::Body::new(std::io::Cursor::new(chat(MODEL, &"x".repeat(1000)).to_string()));
    let response = gateway.owner.request(reqwest::Method::POST, CHAT).body(body).send().unwrap();
    assert_names(&Reply::from(response).assert_error(413, "bad_request"), "limits.body_bytes");
}

#[test]
fn an_endless_answer_is_cut_off_as_an_error() {
    let (gateway, limit) = (limited(json!({"answer_bytes": 100})), "limits.answer_bytes");
    gateway.vendor.script(capitoline_tests::standin::Rule::new(&format!("[[say:{}]]", "word ".repeat(50))));
    for (route, body) in in_each_dialect([(); 3].map(|()| json!({}))) {
        assert_refused(&post(&gateway.owner, route, &body), 502, limit);
        assert_names(&post(&gateway.owner, route, &merged(body, json!({"stream": true}))).body, limit);
    }
    assert_names(&mcp::call(&gateway.owner, "ask_model", &json!({"model": MODEL, "prompt": "hi"})).to_string(), limit);
    assert_names(gateway.owner.outcome(&json!({"prompt": "hi"}))["error"].as_str().unwrap(), limit);
}
