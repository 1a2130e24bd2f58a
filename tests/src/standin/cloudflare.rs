//! A stand-in for Cloudflare: a team's signing keys, and the API call that creates a service token.

use std::sync::Arc;

use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use aws_lc_rs::signature::{KeyPair as _, RSA_PKCS1_SHA256};
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, post};
use axum::{Json, Router};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

pub const ACCOUNT: &str = "0123456789abcdef0123456789abcdef";
pub const API_TOKEN: &str = "made-up-api-token";
pub const CLIENT_ID: &str = "made-up-id.access";
pub const CLIENT_SECRET: &str = "made-up-client-secret";

pub struct SigningKey {
    id: String,
    pair: KeyPair,
}

impl SigningKey {
    pub fn new(id: &str) -> Self {
        Self { id: id.into(), pair: KeyPair::generate(KeySize::Rsa2048).unwrap() }
    }

    pub fn sign(&self, claims: &Value) -> String {
        let message = unsigned(&json!({"alg": "RS256", "kid": self.id, "typ": "JWT"}), claims);
        let mut signature = vec![0; self.pair.public_modulus_len()];
        self.pair.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), message.as_bytes(), &mut signature).unwrap();
        format!("{message}.{}", BASE64.encode(signature))
    }

    fn jwk(&self) -> Value {
        let public = self.pair.public_key();
        let n = BASE64.encode(public.modulus().big_endian_without_leading_zero());
        let e = BASE64.encode(public.exponent().big_endian_without_leading_zero());
        json!({"kid": self.id, "kty": "RSA", "alg": "RS256", "use": "sig", "n": n, "e": e})
    }
}

/// A JWT's first two parts.
pub fn unsigned(header: &Value, claims: &Value) -> String {
    [header, claims].map(|part| BASE64.encode(part.to_string())).join(".")
}

#[derive(Default)]
pub struct Team {
    keys: Vec<Value>,
    /// Fetching the keys fails.
    pub down: bool,
    pub fetches: u64,
    /// The requests that made a service token.
    pub created: Vec<Value>,
}

type Shared = Arc<Mutex<Team>>;

pub struct Cloudflare {
    pub url: String,
    pub team: Shared,
    _runtime: Runtime,
}

impl Cloudflare {
    pub fn start() -> Self {
        let team = Shared::default();
        let routes = Router::new()
            .route("/cdn-cgi/access/certs", get(certs))
            .route(&format!("/accounts/{ACCOUNT}/access/service_tokens"), post(create));
        let (address, runtime) = super::serve(routes.with_state(team.clone()));
        Self { url: format!("http://{address}"), team, _runtime: runtime }
    }

    pub fn publish(&self, keys: &[&SigningKey]) {
        self.team.lock().keys = keys.iter().map(|key| key.jwk()).collect();
    }
}

async fn certs(State(team): State<Shared>) -> Result<Json<Value>, StatusCode> {
    let mut team = team.lock();
    team.fetches += 1;
    if team.down { Err(StatusCode::BAD_GATEWAY) } else { Ok(Json(json!({"keys": team.keys}))) }
}

async fn create(State(team): State<Shared>, headers: HeaderMap, Json(body): Json<Value>) -> (StatusCode, Json<Value>) {
    if headers.get("authorization").is_none_or(|value| *value != format!("Bearer {API_TOKEN}")) {
        let errors = json!([{"code": 10000, "message": "Authentication error"}]);
        return (StatusCode::FORBIDDEN, Json(json!({"success": false, "errors": errors, "result": null})));
    }
    let result = json!({"id": "1", "name": body["name"], "client_id": CLIENT_ID, "client_secret": CLIENT_SECRET});
    team.lock().created.push(body);
    (StatusCode::CREATED, Json(json!({"success": true, "errors": [], "result": result})))
}
