//! `/v1/admin` and `/metrics`: the same handlers for an admin's key and for `capctl` on the admin socket.

mod audit;
pub mod callers;
pub mod keys;
pub mod operations;
pub mod pauses;
pub mod prices;

use axum::{
    Router,
    routing::{delete, get, post, put},
};

pub use audit::log;

use super::{App, usage};

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/metrics", get(operations::metrics))
        .route("/v1/admin/keys", get(keys::list).post(keys::create))
        .route("/v1/admin/keys/{name}", delete(keys::revoke))
        .route("/v1/admin/keys/{name}/limits", put(keys::limit))
        .route("/v1/admin/callers", get(callers::list).post(callers::bind))
        .route("/v1/admin/callers/{*id}", delete(callers::unbind))
        .route("/v1/admin/pauses", get(pauses::list).post(pauses::impose))
        .route("/v1/admin/pauses/{*target}", delete(pauses::lift))
        .route("/v1/admin/prices", get(prices::list))
        .route("/v1/admin/usage", get(usage::report))
        .route("/v1/admin/deliberations/{id}", get(operations::deliberation))
        .route("/v1/admin/health-check", post(operations::check))
        .route("/v1/admin/catalog-check", post(operations::check))
        .route("/v1/admin/notify-test", post(operations::notify_test))
        .route("/v1/admin/config", get(operations::config))
}
