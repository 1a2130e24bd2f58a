//! The console at `/ui`: pages over the operations that the API serves, with the same scoping.

mod ask;
mod assets;
mod chart;
mod council;
mod door;
mod fields;
mod job;
mod jobs;
mod keys;
mod markdown;
mod overview;
mod page;
mod paths;
mod progress;
mod result;
mod sessions;
mod show;
mod sign_in;
mod timeline;
mod usage;

use std::sync::Arc;

use axum::{
    Extension, Router,
    middleware::{from_fn, from_fn_with_state},
    response::Redirect,
    routing::{any, get, post},
};

use crate::{api::App, error::Code};
use page::Page;
use paths::HOME;

pub fn router(app: App) -> Router {
    let for_admins = Router::new()
        .route("/keys", get(keys::list).post(keys::create))
        .route("/keys/limit", post(keys::limit))
        .route("/keys/revoke", post(keys::revoke))
        .route_layer(from_fn(door::admins_only));
    let pages = Router::new()
        .route("/", get(overview::show))
        .route("/ask", get(ask::form).post(ask::submit))
        .route("/ask/estimate", post(ask::form))
        .route("/jobs", get(jobs::list))
        .route("/jobs/{id}", get(job::show))
        .route("/jobs/{id}/export", get(job::export))
        .route("/jobs/{id}/cancel", post(job::cancel))
        .route("/jobs/{id}/retry", post(job::retry))
        .route("/jobs/{id}/delete", post(job::delete))
        .route("/export", get(jobs::export))
        .route("/deliberations/{id}", get(timeline::show))
        .route("/usage", get(usage::show))
        .merge(for_admins)
        .fallback(async || Page::from(Code::NotFound.because("there is no such page")))
        .layer(from_fn(door::signed_in_only))
        .route("/sign-in", get(sign_in::form).post(sign_in::submit))
        .route("/sign-out", post(sign_in::leave))
        .route("/assets/{name}", get(assets::serve))
        .method_not_allowed_fallback(door::wrong_method)
        .layer(from_fn_with_state(app.clone(), door::enter))
        .layer(Extension(Arc::new(sessions::Sessions::default())));
    Router::new().nest(HOME, pages).route("/ui/", any(async || Redirect::to(HOME))).with_state(app)
}
