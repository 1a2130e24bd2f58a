//! Letting the pages of configured origins call the gateway from a browser.

use std::time::Duration;

use axum::{Router, http::HeaderName};
use capitoline_config::Origin;
use tower_http::cors::{AllowHeaders, AllowMethods, AllowOrigin, CorsLayer};

const EXPOSED: [&str; 5] = ["x-request-id", "request-id", "x-capitoline-ignored", "x-should-retry", "retry-after"];

/// Goes outside the door: a preflight carries no credential, and a page must be able to read its 401.
pub fn allow(routes: Router, origins: &[Origin]) -> Router {
    if origins.is_empty() {
        return routes;
    }
    let cors = CorsLayer::new()
        .allow_origin(AllowOrigin::list(origins.iter().filter_map(|origin| origin.as_str().parse().ok())))
        .allow_methods(AllowMethods::mirror_request())
        // Each SDK sends headers of its own.
        .allow_headers(AllowHeaders::mirror_request())
        // The cookie of a Cloudflare Access session.
        .allow_credentials(true)
        .expose_headers(EXPOSED.map(HeaderName::from_static))
        .max_age(Duration::from_secs(600));
    routes.layer(cors)
}
