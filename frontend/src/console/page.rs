//! A page's own part, and the frame that all pages share.

use std::sync::Arc;

use askama::Template;
use axum::{
    http::StatusCode,
    response::{Html, IntoResponse, Response},
};

use super::{assets, show};
use crate::{auth::Caller, error::ApiError};

/// An error is a page too.
pub type Outcome<T = Page> = Result<T, Page>;

#[derive(Clone)]
pub struct Page {
    title: String,
    html: String,
    status: StatusCode,
}

pub struct Visitor {
    pub caller: Arc<Caller>,
    pub has_session: bool,
}

#[derive(Template)]
#[template(path = "frame.html")]
struct Frame<'a> {
    page: &'a Page,
    visitor: Option<&'a Visitor>,
    /// The first part of the path.
    section: &'a str,
    version: &'a str,
}

#[derive(Template)]
#[template(path = "problem.html")]
struct Problem<'a> {
    title: &'a str,
    message: &'a str,
}

impl Page {
    pub fn new(title: &str, content: &impl Template) -> Self {
        Self { title: title.into(), html: render(content), status: StatusCode::OK }
    }

    /// Takes the status of the error that it shows, if it shows one.
    pub fn showing(self, error: Option<&ApiError>) -> Self {
        let status = error.and_then(|error| StatusCode::from_u16(error.code.status()).ok());
        Self { status: status.unwrap_or(self.status), ..self }
    }
}

impl From<ApiError> for Page {
    fn from(error: ApiError) -> Self {
        let title = match error.code.status() {
            403 => "Not allowed",
            404 => "Not found",
            _ => "That did not work",
        };
        Self::new(title, &Problem { title, message: &error.message }).showing(Some(&error))
    }
}

/// The body comes from [`frame`], since only the door knows who is looking.
impl IntoResponse for Page {
    fn into_response(self) -> Response {
        (self.status, axum::Extension(self)).into_response()
    }
}

pub fn frame(mut response: Response, visitor: Option<&Visitor>, path: &str) -> Response {
    let Some(page) = response.extensions_mut().remove::<Page>() else { return response };
    let section = path.split('/').nth(1).unwrap_or_default();
    (page.status, Html(render(&Frame { page: &page, visitor, section, version: &assets::VERSION }))).into_response()
}

pub fn render(template: &impl Template) -> String {
    template.render().expect("writing to a string does not fail")
}
