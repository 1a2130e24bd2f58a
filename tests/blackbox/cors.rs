//! Pages of other origins.

use reqwest::Method;
use serde_json::json;

use crate::common::*;
use crate::dialects::{API, post};

const PAGE: &str = "https://chat.example.com";
const ALLOW_ORIGIN: &str = "access-control-allow-origin";

fn page(gateway: &Gateway, origin: &str) -> Client {
    gateway.owner.keyless().with_header("origin", origin)
}

fn preflight(page: &Client) -> Reply {
    let asking = page.with_header("access-control-request-method", "POST");
    let asking = asking.with_header("access-control-request-headers", "authorization,x-stainless-os");
    asking.request(Method::OPTIONS, "/v1/messages").send().unwrap().into()
}

fn allowing() -> Site {
    Site::with(&API).configure(json!({"server": {"cors_origins": [PAGE]}}))
}

#[test]
fn no_origin_is_allowed_by_default() {
    let gateway = Site::with(&API).up();
    assert!(!preflight(&page(&gateway, PAGE)).headers.contains_key(ALLOW_ORIGIN));
}

#[test]
fn an_allowed_page_needs_no_key_for_its_preflight_and_can_read_an_error() {
    let gateway = allowing().up();
    let allowed = preflight(&page(&gateway, PAGE));
    assert_eq!((allowed.status, allowed.header(ALLOW_ORIGIN)), (200, PAGE));
    assert_eq!(allowed.header("access-control-allow-headers"), "authorization,x-stainless-os");
    let refused = page(&gateway, PAGE).get("/v1/models");
    assert_eq!((refused.status, refused.header(ALLOW_ORIGIN)), (401, PAGE));
    assert!(refused.header("access-control-expose-headers").contains("x-capitoline-ignored"));
    assert!(!preflight(&page(&gateway, "https://example.com")).headers.contains_key(ALLOW_ORIGIN));
}

#[test]
fn an_allowed_origin_is_not_foreign() {
    let gateway = allowing().up_with(&["--open"]);
    let ping = json!({"jsonrpc": "2.0", "id": 1, "method": "ping"});
    let ours = page(&gateway, PAGE).with_header("accept", "application/json, text/event-stream");
    assert_eq!(ours.chat(&chat(API.model, "hi")).answer(), "ok");
    assert_eq!(post(&ours, "/mcp", &ping).status, 200);
    page(&gateway, &format!("{PAGE}.example.net")).get("/v1/models").assert_error(403, "forbidden");
}
