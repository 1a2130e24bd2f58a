//! What every request passes first: it gets an id, and its credential is checked before its body is read.

use std::sync::Arc;

use axum::{
    Extension,
    extract::{Request, State},
    http::HeaderValue,
    middleware::Next,
    response::{IntoResponse, Response},
};

use super::{body, jobs};
use crate::{
    auth::Caller,
    dispatch::Context,
    error::{ApiError, Code},
    gateway::Gateway,
    ids,
    lobby::Pass,
};

/// The only routes that serve a caller with no credential.
pub const PUBLIC: [&str; 1] = ["/health"];

/// Marks a request that came by the admin socket, whose permissions are its credential.
#[derive(Clone, Copy)]
pub struct OnAdminSocket;

pub async fn enter(State(gateway): State<Arc<Gateway>>, mut request: Request, next: Next) -> Response {
    let request_id = ids::new("req_");
    let header = HeaderValue::from_str(&request_id);
    jobs::token_as_header(&mut request);
    let caller = match request.extensions().get::<OnAdminSocket>() {
        Some(_) => Ok(Arc::new(Caller::capctl(gateway.auth.open))),
        None => gateway.auth.identify(request.headers()).await,
    };
    let mut response = match caller {
        Ok(caller) => {
            Pass::honour(request.extensions());
            request.extensions_mut().insert(Context::new(request_id, caller));
            next.run(request).await
        }
        Err(_) if PUBLIC.contains(&request.uri().path()) => next.run(request).await,
        Err(error) => refuse(request, error),
    };
    if let Ok(id) = header {
        response.headers_mut().insert("x-request-id", id);
    }
    response.headers_mut().insert("x-content-type-options", HeaderValue::from_static("nosniff"));
    response
}

pub async fn admins_only(Extension(context): Extension<Context>, request: Request, next: Next) -> Response {
    if context.caller.admin {
        return next.run(request).await;
    }
    refuse(request, Code::Forbidden.because("this route needs an admin key: `capctl keys create NAME --admin`"))
}

fn refuse(request: Request, error: ApiError) -> Response {
    body::discard(request.into_body());
    error.into_response()
}
