//! Signing in with a key, and out.

use std::sync::Arc;

use askama::Template;
use axum::{
    Extension,
    body::{Body, to_bytes},
    extract::State,
    http::{HeaderMap, header},
    response::{IntoResponse, Redirect},
};
use tokio::time::timeout;

use super::{
    fields::Fields,
    page::{Outcome, Page},
    paths::{HOME, SIGN_IN},
    sessions::Sessions,
    show,
};
use crate::{
    auth::Credential,
    error::{ApiError, Code},
    gateway::Gateway,
};

/// The one body that is read from a stranger.
const FORM_BYTES: usize = 8 << 10;

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignIn<'a> {
    next: &'a str,
    error: Option<&'a ApiError>,
}

pub async fn form(fields: Fields) -> Page {
    page(&fields, None)
}

fn page(fields: &Fields, error: Option<&ApiError>) -> Page {
    Page::new("Sign in", &SignIn { next: destination(fields), error }).showing(error)
}

/// Never a page outside the console.
fn destination(fields: &Fields) -> &str {
    let inside = |next: &&str| next.starts_with("/ui/") && next.bytes().all(|byte| byte.is_ascii_graphic());
    fields.get("next").filter(inside).unwrap_or(HOME)
}

pub async fn submit(
    State(gateway): State<Arc<Gateway>>,
    Extension(sessions): Extension<Arc<Sessions>>,
    headers: HeaderMap,
    body: Body,
) -> Outcome<impl IntoResponse> {
    let read = timeout(gateway.config.limits.header_timeout_s.get(), to_bytes(body, FORM_BYTES)).await;
    let unread = || Code::BadRequest.because("the form was too long, or too slow to arrive");
    let fields = Fields::parse(&read.ok().and_then(Result::ok).ok_or_else(unread)?);
    let key = Credential::new(fields.text("key").trim());
    let caller = gateway.auth.holder(key).map_err(|error| page(&fields, Some(&error)))?;
    tracing::info!(caller = caller.name, "signed in to the console");
    Ok(([(header::SET_COOKIE, sessions.begin(key, &headers))], Redirect::to(destination(&fields))))
}

pub async fn leave(Extension(sessions): Extension<Arc<Sessions>>, headers: HeaderMap) -> impl IntoResponse {
    ([(header::SET_COOKIE, sessions.end(&headers))], Redirect::to(SIGN_IN))
}
