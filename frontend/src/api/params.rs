//! What a request says in its URL.

use axum::{
    extract::{FromRequestParts, Path, Query},
    http::{Uri, request::Parts},
};
use serde::de::DeserializeOwned;

use crate::error::{ApiError, Code, excerpt};

/// The name or id in a route's path.
pub struct Named(pub String);

impl<S: Send + Sync> FromRequestParts<S> for Named {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, ApiError> {
        let path = Path::from_request_parts(parts, state).await;
        path.map(|Path(name)| Self(name)).map_err(|rejection| Code::BadRequest.because(rejection.body_text()))
    }
}

/// A query string, read as people write it. An empty value is absent, as a form sends it.
pub struct Params<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Params<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        let pairs = parts.uri.query().unwrap_or_default().split('&');
        let given = pairs.filter(|pair| pair.split_once('=').is_some_and(|(_, value)| !value.is_empty()));
        // An instant's `+02:00` is seldom escaped, and would be read as a space.
        let given = given.map(|pair| if pair.starts_with("since=") { pair.replace('+', "%2B") } else { pair.into() });
        let uri: Uri = format!("/?{}", given.collect::<Vec<_>>().join("&")).parse().unwrap_or_default();
        Query::try_from_uri(&uri).map(|Query(params)| Self(params)).map_err(|rejection| {
            let text = excerpt(&rejection.body_text(), 300);
            match text.split_once(": ").and_then(|(_, rest)| rest.split_once(": ")) {
                Some((param, problem)) => ApiError::field(param, problem),
                None => Code::BadRequest.because(text),
            }
        })
    }
}
