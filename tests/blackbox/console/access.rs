//! Sessions, origins and scoping.

use reqwest::Method;
use serde_json::json;

use super::{admin, ask};
use crate::common::console::Visitor;
use crate::common::{Reply, chat, consult};

#[test]
fn a_session_is_good_for_the_console_alone_and_ends_at_sign_out() {
    let gateway = consult::site().up();
    let (stranger, key) = (Visitor::stranger(&gateway.owner.url), gateway.owner.key.as_deref().unwrap());
    assert_eq!(stranger.get("/ui/jobs?tag=a").header("location"), "/ui/sign-in?next=/ui%2Fjobs%3Ftag%3Da");
    let refused = stranger.post("/ui/sign-in", &[("key", "cap_mistyped")]);
    assert!(refused.status == 401 && !refused.headers.contains_key("set-cookie") && !refused.body.contains("mistyped"));
    assert_eq!(stranger.post("/ui/sign-in", &[("key", key), ("next", &"x".repeat(9000))]).status, 400);

    for (next, reached) in [("/ui/jobs?tag=a", "/ui/jobs?tag=a"), ("//other.test/ui/", "/ui"), ("/ui/\nx", "/ui")] {
        let reply = stranger.post("/ui/sign-in", &[("key", key), ("next", next)]);
        let cookie = reply.header("set-cookie");
        assert!(cookie.ends_with("; Path=/ui; Max-Age=604800; HttpOnly; SameSite=Strict") && !cookie.contains(key));
        assert_eq!(reply.header("location"), reached);
    }
    let behind_tls = stranger.with_origin(Some(&stranger.url.replace("http:", "https:")));
    assert!(behind_tls.post("/ui/sign-in", &[("key", key)]).header("set-cookie").ends_with("; Secure"));

    let owner = Visitor::signed_in(&gateway.owner);
    assert!(owner.get("/ui").header("content-security-policy").starts_with("default-src 'none'; script-src 'self';"));
    assert_eq!(owner.get("/ui/keys").header("cache-control"), "no-store");
    for path in ["/v1/models", "/v1/jobs", "/v1/stream", "/v1/admin/keys", "/metrics"] {
        owner.get(path).assert_error(401, "unauthorized");
    }
    assert!(owner.get("/health").ok()["providers"].is_null());
    gateway.owner.with_key(owner.cookie.split_once('=').unwrap().1).get("/v1/models").assert_error(401, "unauthorized");

    owner.post("/ui/sign-out", &[]);
    assert_eq!(owner.get("/ui").header("location"), "/ui/sign-in");
}

#[test]
fn a_write_must_come_from_the_consoles_own_pages() {
    let gateway = consult::site().configure(json!({"server": {"cors_origins": ["https://app.test"]}})).up();
    let (owner, key) = (Visitor::signed_in(&admin(&gateway)), gateway.owner.key.as_deref().unwrap());
    let fields = [("name", "made"), ("key", key), ("mode", "fanout"), ("prompt", "hi")];
    for origin in [None, Some("null"), Some("https://other.test"), Some("https://app.test"), Some("http://127.0.0.1:1")]
    {
        for path in ["/ui/keys", "/ui/ask", "/ui/sign-in", "/ui/sign-out"] {
            assert_eq!(owner.with_origin(origin).post(path, &fields).status, 403, "{origin:?} {path}");
        }
    }
    assert!(owner.page("/ui/jobs").contains("No jobs yet"));
    assert_eq!(owner.post("/ui/keys", &fields).status, 200);
}

#[test]
fn one_project_sees_nothing_of_anothers() {
    let gateway = consult::site().up();
    let [first, second] = ["first-caller", "second-caller"].map(|name| gateway.new_caller(&[name]));
    let [own, other, admin] = [&first, &second, &admin(&gateway)].map(Visitor::signed_in);
    let id = ask(&own, &[("mode", "council"), ("prompt", "A private matter"), ("tags", "private")]);
    let deliberation = first.finished(&id)["result"]["council"]["deliberationId"].take();

    let deliberation = format!("/ui/deliberations/{}", deliberation.as_str().unwrap());
    for path in [format!("/ui/jobs/{id}"), format!("/ui/jobs/{id}/export"), deliberation] {
        assert_eq!([&own, &other, &admin].map(|visitor| visitor.get(&path).status), [200, 404, 200], "{path}");
    }
    for path in ["/ui/jobs", "/ui/jobs?tag=private&mode=&state=done", "/ui/export", "/ui/usage"] {
        let sees = [&own, &other, &admin].map(|visitor| {
            visitor.page(path).split("<main").last().is_some_and(|content| content.contains("first-caller"))
        });
        assert_eq!(sees, [true, false, true], "{path}");
    }
    for act in ["cancel", "retry", "delete"] {
        assert_eq!(other.post(&format!("/ui/jobs/{id}/{act}"), &[]).status, 404, "{act}");
    }
    assert_eq!(other.get("/ui/keys").status, 403);
    for path in ["/ui/keys", "/ui/keys/limit", "/ui/keys/revoke"] {
        assert_eq!(other.post(path, &[("name", "first-caller")]).status, 403, "{path}");
    }
    assert_eq!(first.job(&id)["state"], "done");
}

#[test]
fn a_live_keys_limits_change_at_once_and_last() {
    let gateway = consult::site().up();
    let (member, admin) = (gateway.new_caller(&["member"]), admin(&gateway));
    let put = |name: &str, body| -> Reply {
        let path = format!("/v1/admin/keys/{name}/limits");
        admin.request(Method::PUT, &path).json(&body).send().unwrap().into()
    };
    member.chat(&chat("local-sol", "hi")).ok();
    let limits = [("name", "member"), ("models", "local-s*, local-pro"), ("daily_limit", "2")];
    assert_eq!(Visitor::signed_in(&admin).post("/ui/keys/limit", &limits).status, 303);
    member.chat(&chat("local-opus", "hi")).assert_error(403, "forbidden");
    let refused =
        Visitor::signed_in(&member).post("/ui/ask", &[("mode", "model"), ("model", "local-opus"), ("prompt", "hi")]);
    assert!(refused.status == 403 && refused.body.contains("may use only"), "{refused:#?}");
    member.chat(&chat("local-sol", "hi")).ok();
    member.chat(&chat("local-sol", "hi")).assert_error(429, "rate_limited");

    put("member", json!({"expires_at": "2001-01-01"})).assert_refuses("expires_at");
    put("nobody", json!({})).assert_error(404, "not_found");
    put("member", json!({"daily_limit": 9})).ok();
    member.chat(&chat("local-opus", "hi")).ok();
    let stored = &gateway.wait_for_rows("keys WHERE name = 'member'", 1)[0];
    assert_eq!([&stored["daily_limit"], &stored["models"]], [&json!(9), &json!(null)]);
}
