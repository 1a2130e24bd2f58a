//! Open mode serves whoever is on this host. A tunnel and a web page arrive from loopback too, and are not.

use std::net::IpAddr;

use axum::http::{HeaderMap, HeaderName, header, uri::Authority};
use capitoline_config::Origin;

use crate::error::{ApiError, Code};

pub fn admit(headers: &HeaderMap, allowed: &[Origin]) -> Result<(), ApiError> {
    let problem = if let Some(name) = headers.keys().find(|name| is_forwarding(name)) {
        format!("it came through a proxy ({name})")
    } else if !is_loopback(host(headers)) {
        "its Host is not this machine".into()
    } else if has_foreign_origin(headers, allowed) {
        "it came from a page of another Origin".into()
    } else {
        return Ok(());
    };
    Err(Code::Forbidden.because(format!("open mode serves local callers only, and {problem}; send a key")))
}

fn is_forwarding(name: &HeaderName) -> bool {
    let name = name.as_str();
    ["x-forwarded-", "cf-", "tailscale-"].iter().any(|prefix| name.starts_with(prefix))
        || ["forwarded", "via", "x-real-ip", "x-client-ip", "true-client-ip", "cdn-loop"].contains(&name)
}

fn is_loopback(host: &str) -> bool {
    let Ok(authority) = host.parse::<Authority>() else { return false };
    let name = authority.host().trim_matches(['[', ']']);
    name.eq_ignore_ascii_case("localhost") || name.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

/// A browser made this request for a page that the gateway did not serve, and whose origin is not allowed.
pub fn has_foreign_origin(headers: &HeaderMap, allowed: &[Origin]) -> bool {
    let is_allowed = |origin| allowed.iter().any(|known| origin == known.as_str());
    let mut origins = headers.get_all(header::ORIGIN).iter().map(|origin| origin.to_str().unwrap_or_default());
    origins.any(|origin| !is_allowed(origin) && !is_own(origin, headers))
}

/// Whoever is on a browser's network can serve it a page at `http://` this host, and that page's requests to
/// `https://` would carry the cookie of an Access session. TLS ends at a proxy, so only the proxy can tell of it.
fn is_own(origin: &str, headers: &HeaderMap) -> bool {
    let Some((scheme, authority)) = origin.split_once("://") else { return false };
    let over_tls = headers.get("x-forwarded-proto").is_some_and(|scheme| scheme.as_bytes().starts_with(b"https"));
    authority.eq_ignore_ascii_case(host(headers)) && (scheme == "https" || !over_tls)
}

fn host(headers: &HeaderMap) -> &str {
    headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default()
}
