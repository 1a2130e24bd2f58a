//! What a form sent, in a body or in a query.

use std::str::FromStr;

use axum::{
    extract::{FromRequest, Request},
    http::Method,
};
use url::form_urlencoded;

use super::page::Page;
use crate::{
    api::{App, Payload},
    error::ApiError,
};

/// No form has more, and a body of empty fields would take many times its size in memory.
const MOST: usize = 200;

#[derive(Default)]
pub struct Fields(Vec<(String, String)>);

impl Fields {
    pub fn parse(encoded: &[u8]) -> Self {
        let pairs = form_urlencoded::parse(encoded).take(MOST);
        // Browsers send each line break as CRLF.
        Self(pairs.map(|(name, value)| (name.into(), value.replace("\r\n", "\n"))).collect())
    }

    pub fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(field, _)| field == name).map(|(_, value)| value.as_str())
    }

    /// As it was typed; empty if it is absent.
    pub fn text(&self, name: &str) -> &str {
        self.all(name).next().unwrap_or_default()
    }

    /// Trimmed; none if it is blank.
    pub fn get(&self, name: &str) -> Option<&str> {
        Some(self.text(name).trim()).filter(|value| !value.is_empty())
    }

    pub fn has(&self, name: &str, value: &str) -> bool {
        self.all(name).any(|sent| sent == value)
    }

    /// What was typed with commas between.
    pub fn list(&self, name: &str) -> Option<impl Iterator<Item = String>> {
        let items = self.get(name)?.split(',').map(str::trim);
        Some(items.filter(|item| !item.is_empty()).map(String::from))
    }

    pub fn parsed<T: FromStr>(&self, name: &str, expected: &str) -> Result<Option<T>, ApiError> {
        self.get(name).map(str::parse).transpose().map_err(|_| ApiError::field(name, format!("expected {expected}")))
    }
}

impl FromRequest<App> for Fields {
    type Rejection = Page;

    async fn from_request(request: Request, app: &App) -> Result<Self, Page> {
        if request.method() != Method::POST {
            return Ok(Self::parse(request.uri().query().unwrap_or_default().as_bytes()));
        }
        Ok(Self::parse(&Payload::from_request(request, app).await?.bytes))
    }
}
