//! Cloudflare Access: the token that it adds to each request says who got past it.

mod key_set;

use std::sync::Arc;

use axum::http::HeaderMap;
use capitoline_config::Origin;
use capitoline_host::Fault;
use jsonwebtoken::{Algorithm, Validation, errors::ErrorKind};
use serde::Deserialize;

use key_set::KeySet;

use super::{bindings::Identity, open::has_foreign_origin};
use crate::error::{ApiError, Code};

const HEADER: &str = "cf-access-jwt-assertion";

pub struct Access {
    keys: Arc<KeySet>,
    rules: Validation,
}

#[derive(Deserialize)]
struct Claims {
    email: Option<String>,
    /// A service token's client id.
    common_name: Option<String>,
}

impl Access {
    /// None if it is not configured.
    pub fn new(settings: &capitoline_config::Access) -> Result<Option<Self>, Fault> {
        let Some(origin) = settings.team_domain.origin() else { return Ok(None) };
        let mut rules = Validation::new(Algorithm::RS256);
        rules.set_issuer(&[origin]);
        rules.set_audience(&[settings.audience.trim()]);
        // Otherwise a token that leaves a claim out passes its check.
        rules.set_required_spec_claims(&["iss", "aud", "exp"]);
        (rules.validate_nbf, rules.leeway) = (true, 5);
        Ok(Some(Self { keys: KeySet::new(origin)?, rules }))
    }

    /// None if the request has no token.
    pub async fn identify(&self, headers: &HeaderMap, allowed: &[Origin]) -> Result<Option<Identity>, ApiError> {
        let Some(token) = headers.get(HEADER) else { return Ok(None) };
        // Access makes the token from a cookie, which a browser also sends for another site's page.
        if has_foreign_origin(headers, allowed) {
            return Err(Code::Forbidden.because("a page of another Origin may not use an Access session; send a key"));
        }
        self.verify(token.as_bytes()).await.map(Some)
    }

    async fn verify(&self, token: &[u8]) -> Result<Identity, ApiError> {
        let header = jsonwebtoken::decode_header(token).map_err(|error| explain(error.kind()))?;
        let key = self.keys.find(&header.kid.ok_or_else(|| refusal("names no signing key"))?).await?;
        let key = key.ok_or_else(|| refusal("is not signed by a key of this team"))?;
        let verified = jsonwebtoken::decode::<Claims>(token, &key, &self.rules);
        let Claims { email, common_name } = verified.map_err(|error| explain(error.kind()))?.claims;
        let name = email.filter(|email| !email.is_empty()).or(common_name);
        name.as_deref().and_then(Identity::new).ok_or_else(|| refusal("names no person and no service token"))
    }
}

fn explain(kind: &ErrorKind) -> ApiError {
    match kind {
        ErrorKind::ExpiredSignature => refusal("has expired; sign in again"),
        ErrorKind::ImmatureSignature => refusal("is not valid yet; check the gateway's clock"),
        ErrorKind::InvalidAudience => refusal("is for another application than server.access.audience"),
        ErrorKind::InvalidIssuer => refusal("has another issuer than server.access.team_domain"),
        ErrorKind::MissingRequiredClaim(claim) => refusal(&format!("lacks its `{claim}`")),
        _ => refusal("is not a JWT with a valid RS256 signature"),
    }
}

fn refusal(problem: &str) -> ApiError {
    Code::Unauthorized.because(format!("the Cloudflare Access token {problem}"))
}
