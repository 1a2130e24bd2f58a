//! Open mode serves whoever is on this host. A tunnel and a web page arrive from loopback too, and are not.

use std::net::IpAddr;

use axum::http::{HeaderMap, HeaderName, header, uri::Authority};
use capitoline_config::Origin;

use crate::error::{ApiError, Code};

pub fn admit(headers: &HeaderMap, allowed: &[Origin]) -> Result<(), ApiError> {
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    let problem = if let Some(name) = headers.keys().find(|name| is_forwarding(name)) {
        format!("it came through a proxy ({name})")
    } else if !is_loopback(host) {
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
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok());
    headers.get_all(header::ORIGIN).iter().filter(|&origin| !allowed.iter().any(|known| origin == known.as_str())).any(
        |origin| {
            let authority = origin.to_str().ok().and_then(|origin| Some(origin.split_once("://")?.1));
            !authority.zip(host).is_some_and(|(authority, host)| authority.eq_ignore_ascii_case(host))
        },
    )
}
