//! What every request for the console passes: who it is from, where a write came from, and the page's frame.

use std::sync::Arc;

use axum::{
    Extension,
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, header},
    middleware::Next,
    response::{IntoResponse, Redirect, Response},
};
use url::form_urlencoded::byte_serialize;

use super::{
    page::{self, Page, Visitor},
    paths::{HOME, SIGN_IN},
    sessions::Sessions,
};
use crate::{
    api::discard,
    auth::has_foreign_origin,
    dispatch::Context,
    error::{ApiError, Code},
    gateway::Gateway,
    ids,
    lobby::Pass,
};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
                      form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

const HEADERS: [(&str, &str); 5] = [
    ("content-security-policy", POLICY),
    ("x-content-type-options", "nosniff"),
    // With `no-referrer`, a browser would send its own forms with a null `Origin`.
    ("referrer-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cache-control", "no-store"),
];

pub async fn enter(
    State(gateway): State<Arc<Gateway>>,
    Extension(sessions): Extension<Arc<Sessions>>,
    mut request: Request,
    next: Next,
) -> Response {
    let (path, visitor) = (request.uri().path().to_owned(), identify(&gateway, &sessions, request.headers()).await);
    if let Some(visitor) = &visitor {
        Pass::honour(request.extensions());
        request.extensions_mut().insert(Context::new(ids::new("req_"), visitor.caller.clone()));
    }
    let own_page = request.headers().contains_key(header::ORIGIN) && !has_foreign_origin(request.headers(), &[]);
    let response = if request.method().is_safe() || own_page {
        next.run(request).await
    } else {
        let why = "this form was not sent from the console's own pages; a proxy must pass the Host header on unchanged";
        refuse(request, Code::Forbidden.because(why))
    };
    let mut response = page::frame(response, visitor.as_ref(), &path);
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

/// A session or, as for the API, Cloudflare Access or open mode.
async fn identify(gateway: &Gateway, sessions: &Sessions, headers: &HeaderMap) -> Option<Visitor> {
    if let Some(caller) = sessions.key(headers).and_then(|key| gateway.auth.holder(key).ok()) {
        return Some(Visitor { caller, has_session: true });
    }
    Some(Visitor { caller: gateway.auth.identify(headers).await.ok()?, has_session: false })
}

pub async fn signed_in_only(request: Request, next: Next) -> Response {
    if request.extensions().get::<Context>().is_some() {
        return next.run(request).await;
    }
    let wanted = request.uri().path_and_query().filter(|wanted| request.method().is_safe() && wanted.path() != "/");
    let back =
        wanted.map(|wanted| format!("?next={HOME}{}", String::from_iter(byte_serialize(wanted.as_str().as_bytes()))));
    discard(request.into_body());
    Redirect::to(&format!("{SIGN_IN}{}", back.unwrap_or_default())).into_response()
}

pub async fn admins_only(Extension(context): Extension<Context>, request: Request, next: Next) -> Response {
    if context.caller.admin {
        return next.run(request).await;
    }
    refuse(request, Code::Forbidden.because("this page needs an admin key: `capctl keys create NAME --admin`"))
}

pub async fn wrong_method(request: Request) -> Response {
    let why = if request.method().is_safe() {
        "this address takes a form, and has no page"
    } else {
        "this page takes no such request"
    };
    refuse(request, Code::WrongMethod.because(why))
}

fn refuse(request: Request, error: ApiError) -> Response {
    discard(request.into_body());
    Page::from(error).into_response()
}
