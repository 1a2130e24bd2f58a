//! The HTTP routes. Each dialect's module holds its wire shapes, and no logic that another would need.

pub mod admin;
mod app;
mod blocks;
mod body;
mod budget;
mod chat;
mod cors;
mod density;
mod door;
mod errors;
mod extension;
mod format;
pub mod health;
mod images;
pub mod jobs;
mod mcp;
mod messages;
mod models;
mod openapi;
mod padding;
mod params;
#[cfg(test)]
mod properties;
mod reader;
mod respond;
pub mod responses;
mod tools;
mod unknown;
mod usage;
mod wire;

use axum::{
    Router,
    extract::Request,
    middleware::{from_fn, from_fn_with_state},
    routing::{get, post},
};

pub use app::App;
pub use body::{Payload, discard};
pub use door::OnAdminSocket;
pub use params::Params;

use crate::error::{ApiError, Code, excerpt};

pub fn router(app: App) -> Router {
    let config = app.gateway.config.clone();
    let routes = Router::new()
        .route("/health", get(health::report))
        .route("/openapi.json", get(openapi::describe))
        .route("/mcp", post(mcp::serve))
        .route("/v1/models", get(models::list))
        .route("/v1/models/{*id}", get(models::one))
        .route("/v1/chat/completions", post(chat::complete))
        .route("/v1/responses", post(responses::create))
        .route("/v1/responses/{id}", get(responses::one).delete(responses::delete))
        .route("/v1/messages", post(messages::create))
        .route("/v1/messages/count_tokens", post(messages::count_tokens))
        .route("/v1/images/generations", post(images::generate))
        .route("/v1/usage", get(usage::report))
        .merge(jobs::routes())
        .merge(admin::routes().route_layer(from_fn(door::admins_only)))
        .fallback(no_route)
        .method_not_allowed_fallback(wrong_method)
        .layer(from_fn_with_state(app.gateway.clone(), door::enter))
        .layer(from_fn(messages::errors::reshape))
        .with_state(app);
    cors::allow(routes, &config.server.cors_origins)
}

async fn no_route(request: Request) -> ApiError {
    let path = excerpt(request.uri().path(), 100);
    discard(request.into_body());
    let hint = if path.starts_with("/v1") { "" } else { "; an OpenAI client's base URL ends in /v1" };
    Code::NotFound.because(format!("there is no route {path}{hint}"))
}

async fn wrong_method(request: Request) -> ApiError {
    let (method, path) = (excerpt(request.method().as_str(), 20), excerpt(request.uri().path(), 100));
    Code::WrongMethod.because(format!("{path} does not take {method}; see the Allow header"))
}
