//! Cloudflare Access, and the script that makes a service token.

use std::time::{Instant, UNIX_EPOCH};

use capitoline_tests::standin::cloudflare::*;
use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::common::*;

const HEADER: &str = "cf-access-jwt-assertion";
const EMAIL: &str = "user@example.com";

struct Guarded {
    gateway: Gateway,
    cloudflare: Cloudflare,
    key: SigningKey,
}

impl Guarded {
    fn new(site: Site) -> Self {
        let (cloudflare, key) = (Cloudflare::start(), SigningKey::new("first"));
        cloudflare.publish(&[&key]);
        let access = json!({"team_domain": cloudflare.url, "audience": "ours"});
        Self { gateway: site.configure(json!({"server": {"access": access}})).up(), cloudflare, key }
    }

    /// A good token's claims with `changes` laid over them; a null takes one out.
    fn claims(&self, changes: Value) -> Value {
        let good = json!({"iss": self.cloudflare.url, "aud": ["ours"], "exp": now() + 600, "email": EMAIL});
        let mut claims = merged(good, changes);
        claims.as_object_mut().unwrap().retain(|_, value| !value.is_null());
        claims
    }

    fn presenting(&self, token: &str) -> Client {
        self.gateway.owner.keyless().with_header(HEADER, token)
    }

    fn signed_by(&self, key: &SigningKey) -> Client {
        self.presenting(&key.sign(&self.claims(json!({}))))
    }

    fn with_claims(&self, changes: Value) -> Client {
        self.presenting(&self.key.sign(&self.claims(changes)))
    }

    fn service_token(&self, api_token: &str, args: &[&str]) -> Finished {
        let path = format!("{}:/usr/bin:/usr/local/bin", paths::binary("capctl").parent().unwrap().display());
        let mut script =
            self.gateway.command(concat!(env!("CARGO_MANIFEST_DIR"), "/../deploy/cloudflare/service-token.py"));
        script.env("PATH", path).args(["--api", &self.cloudflare.url, "--account", ACCOUNT, "--dir", "state"]);
        run(script.args(args), api_token)
    }
}

fn now() -> u64 {
    UNIX_EPOCH.elapsed().unwrap().as_secs()
}

fn project(client: &Client) -> Value {
    client.get("/v1/usage").ok()["project"].clone()
}

#[test]
fn a_good_token_is_served_in_a_project_that_no_key_can_have() {
    let access = Guarded::new(site());
    assert_serves(&access.gateway.new_caller(&[EMAIL]));
    let person = access.signed_by(&access.key).with_key("an-sdk-placeholder");
    assert_eq!(person.get("/v1/usage").ok()["callers"], json!([]));
    assert_serves(&person);
    let row = &access.gateway.usage_rows(2)[1];
    assert_eq!([&row["caller"], &row["project"]], [EMAIL, "access/user@example.com"]);
    assert_eq!(project(&access.with_claims(json!({"email": "", "common_name": "default"}))), "access/default");
    access.gateway.capctl(&["keys", "create", "x", "--project", "access/default"]).assert_complains(&["slash"]);
    person.get("/v1/admin/callers").assert_error(403, "forbidden");
    assert_eq!(access.cloudflare.team.lock().fetches, 1);
}

#[test]
fn a_token_that_is_wrong_or_incomplete_is_refused() {
    let access = Guarded::new(Site::bare());
    let refusal = |client: Client| client.get("/v1/models").assert_error(401, "unauthorized");
    for (changes, reason) in [
        (json!({"exp": now() - 30}), "expired"),
        (json!({"nbf": now() + 300}), "not valid yet"),
        (json!({"aud": ["theirs"]}), "another application"),
        (json!({"aud": []}), "another application"),
        (json!({"iss": "https://other.example"}), "another issuer"),
        (json!({"exp": null}), "`exp`"),
        (json!({"aud": null}), "`aud`"),
        (json!({"iss": null}), "`iss`"),
        (json!({"email": null}), "no person"),
        (json!({"email": "two\nlines"}), "no person"),
    ] {
        assert!(refusal(access.with_claims(changes)).contains(reason), "{reason}");
    }
    for alg in ["none", "HS256", "RS256"] {
        let token = unsigned(&json!({"alg": alg, "kid": "first"}), &access.claims(json!({}))) + ".";
        assert!(refusal(access.presenting(&token)).contains("signature"));
    }
    assert!(refusal(access.signed_by(&SigningKey::new("first"))).contains("signature"));
    assert!(refusal(access.gateway.owner.keyless()).contains("no key"));
    let without_access = Site::bare().up();
    refusal(without_access.owner.keyless().with_header(HEADER, &access.key.sign(&access.claims(json!({})))));
}

#[test]
fn rotated_keys_are_fetched_at_a_bounded_rate() {
    let (start, access, next) = (Instant::now(), Guarded::new(Site::bare()), SigningKey::new("next"));
    access.signed_by(&access.key).get("/v1/models").ok();
    access.cloudflare.publish(&[&next]);
    access.signed_by(&next).get("/v1/models").ok();
    let withdrawn = access.signed_by(&access.key);
    for _ in 0..30 {
        withdrawn.get("/v1/models").assert_error(401, "unauthorized");
    }
    assert!(access.cloudflare.team.lock().fetches <= 3 + start.elapsed().as_secs() / 10);
    access.signed_by(&next).get("/v1/models").ok();
}

#[test]
fn while_the_key_set_is_out_of_reach_or_empty_only_known_keys_serve() {
    let (access, next) = (Guarded::new(Site::bare()), SigningKey::new("next"));
    access.signed_by(&access.key).get("/v1/models").ok();
    access.cloudflare.publish(&[]);
    for down in [true, false] {
        access.cloudflare.team.lock().down = down;
        access.signed_by(&next).get("/v1/models").assert_error(503, "busy");
        access.signed_by(&access.key).get("/v1/models").ok();
    }
}

#[test]
fn the_tunnel_lets_go_of_an_idle_connection_before_the_gateway_does() {
    let (_, rest) = include_str!("../../deploy/cloudflare/tunnel.yml").split_once("keepAliveTimeout: ").unwrap();
    let tunnel: f64 = rest.split_once('s').unwrap().0.parse().unwrap();
    let defaults = Site::bare().capctl(&["config", "check", "--json"]).json();
    assert!(tunnel < defaults["limits"]["header_timeout_s"].as_f64().unwrap());
}

#[test]
fn a_key_decides_alone_and_a_foreign_origin_needs_one() {
    let access = Guarded::new(Site::bare());
    let (person, key) = (access.signed_by(&access.key), access.gateway.new_caller(&["app"]).key.unwrap());
    assert_eq!(project(&person.with_key(&key)), "app");
    assert_eq!(project(&access.presenting("garbage").with_key(&key)), "app");
    person.with_key("cap_unknown").get("/v1/models").assert_error(401, "unauthorized");

    person.with_header("origin", &person.url).get("/v1/models").ok();
    let tunnelled = person.with_header("host", "ai.example.com").with_header("x-forwarded-proto", "https");
    tunnelled.with_header("origin", "https://ai.example.com").get("/v1/models").ok();
    tunnelled.with_header("origin", "http://ai.example.com").get("/v1/models").assert_error(403, "forbidden");
    for origin in ["https://other.example", "null"] {
        let page = person.with_header("origin", origin);
        page.get("/v1/models").assert_error(403, "forbidden");
        Reply::from(page.begin("/mcp", &json!({}))).assert_error(403, "forbidden");
        page.with_key(&key).get("/v1/models").ok();
    }
}

#[test]
fn a_binding_names_an_identity_until_it_is_unbound() {
    let mut access = Guarded::new(Site::bare());
    access.gateway.capctl(&["callers", "bind", EMAIL, "first"]).output();
    assert_eq!(project(&access.signed_by(&access.key)), "first");
    access.gateway.capctl(&["callers", "bind", "User@example.com", "laptop", "--project", "home"]).output();
    access.gateway.capctl(&["callers", "bind", EMAIL, "a/b"]).assert_complains(&["name"]);

    access.gateway = access.gateway.stop(Signal::SIGTERM).up();
    let (gateway, person) = (&access.gateway, access.signed_by(&access.key));
    assert_eq!(project(&person), "home");
    let listing = gateway.new_caller(&["boss", "--admin"]).get("/v1/admin/callers").ok();
    assert_eq!(listing, json!({"callers": [{"id": EMAIL, "name": "laptop", "project": "home"}]}));
    assert!(gateway.capctl(&["callers", "list"]).output().contains("laptop"));
    gateway.capctl(&["callers", "unbind", EMAIL]).output();
    assert_eq!(project(&person), "access/user@example.com");
    gateway.capctl(&["callers", "unbind", EMAIL]).assert_complains(&["not bound"]);
}

#[test]
fn half_of_the_settings_is_an_error() {
    for (access, missing) in
        [(json!({"team_domain": "a.example"}), "audience"), (json!({"audience": "x"}), "team_domain")]
    {
        let site = Site::bare().configure(json!({"server": {"access": access}}));
        site.capctl(&["config", "check"]).assert_complains(&[missing]);
    }
}

#[test]
fn the_script_creates_a_service_token_and_binds_it() {
    let access = Guarded::new(Site::bare());
    access.service_token("wrong", &["app"]).assert_complains(&["Authentication error"]);
    access.service_token(API_TOKEN, &["app", "--dir", "elsewhere"]).assert_complains(&["no token was created"]);
    let headers = access.service_token(API_TOKEN, &["app", "--project", "shop"]).output();
    assert_eq!(headers, format!("CF-Access-Client-Id: {CLIENT_ID}\nCF-Access-Client-Secret: {CLIENT_SECRET}"));
    assert_eq!(access.cloudflare.team.lock().created, [json!({"name": "app", "duration": "8760h"})]);
    assert_eq!(project(&access.with_claims(json!({"email": null, "common_name": CLIENT_ID}))), "shop");

    let unbound = access.service_token(API_TOKEN, &["a/b"]);
    unbound.assert_complains(&["capctl callers bind"]);
    assert!(unbound.stdout.contains(CLIENT_SECRET), "{unbound:#?}");
}
