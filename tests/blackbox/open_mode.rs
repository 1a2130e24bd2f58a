//! `up --open`: no key is needed, from this machine only.

use serde_json::{Value, json};

use crate::common::*;

#[test]
fn a_plain_keyless_curl_works() {
    let overlay = json!({"runner": {"user": null, "sandbox_root": "./tmp/sandboxes"}});
    let gateway = site().configure(overlay).up_with(&["--open"]);
    let url = format!("{}/v1/chat/completions", gateway.owner.url);
    // With no -H, curl calls its body a form.
    let completion: Value =
        run(gateway.command("/usr/bin/curl").args(["-sS", &url, "-d", &ask("hi").to_string()]), "").json();
    assert_eq!(completion["choices"][0]["message"]["content"], "ok", "{completion}");
    assert_eq!(gateway.usage_rows(1)[0]["project"], "default");
    wait_until("a spare in the configured sandbox root", || !paths::entries(&gateway.path("tmp/sandboxes")).is_empty());
}

#[test]
fn a_forwarded_or_foreign_request_is_refused() {
    let gateway = site().up_with(&["--open"]);
    let headers = [
        ("x-forwarded-for", "203.0.113.7"),
        ("forwarded", "for=203.0.113.7"),
        ("x-forwarded-host", "gateway.example"),
        ("x-real-ip", "203.0.113.7"),
        ("cf-connecting-ip", "203.0.113.7"),
        ("host", "gateway.example"),
        ("host", "localhost.example"),
        ("origin", "https://site.example"),
        ("origin", "null"),
    ];
    for (name, value) in headers {
        let reply = gateway.owner.keyless().with_header(name, value).chat(&ask("hi"));
        assert!(matches!(reply.status, 401 | 403), "{name}: {value} gave {reply:#?}");
    }
    assert!(gateway.vendor.requests().is_empty());
}

#[test]
fn a_keyless_caller_is_never_an_admin() {
    let gateway = Site::bare().up_with(&["--open"]);
    assert_eq!(gateway.owner.keyless().get("/health").ok()["auth"], "open");
    gateway.owner.keyless().get("/v1/admin/keys").assert_error(403, "forbidden");
}

#[test]
fn open_mode_needs_a_loopback_address() {
    let site = Site::bare().configure(json!({"server": {"host": "0.0.0.0"}}));
    site.capctl(&["up", "--open"]).assert_complains(&["loopback"]);
}
