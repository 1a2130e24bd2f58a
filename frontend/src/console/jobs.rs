//! The list of jobs.

use std::sync::Arc;

use askama::Template;
use axum::{Extension, body::Body, extract::State, http::header, response::IntoResponse};
use strum::VariantNames;
use url::form_urlencoded::Serializer;

use super::{
    fields::Fields,
    job::title,
    page::{Outcome, Page},
    show,
};
use crate::{
    api::Params,
    deliberate::consult::Mode,
    dispatch::Context,
    error::ApiError,
    gateway::Gateway,
    jobs::{self, Filter, Summary},
};

/// Each filter that is chosen from a list, and its choices.
const CHOICES: [(&str, &[&str]); 2] = [("mode", Mode::VARIANTS), ("state", jobs::State::VARIANTS)];

#[derive(Template)]
#[template(path = "jobs.html")]
struct Listing<'a> {
    jobs: Vec<Summary>,
    typed: &'a Fields,
    filtered: bool,
    /// The query of the next page.
    older: Option<String>,
    all_projects: bool,
}

pub async fn list(
    State(gateway): State<Arc<Gateway>>,
    Extension(Context { caller, .. }): Extension<Context>,
    filter: Result<Params<Filter>, ApiError>,
    typed: Fields,
) -> Outcome {
    let page = gateway.jobs.list(&caller, Filter { tag: typed.get("tag").map(String::from), ..filter?.0 }).await?;
    let given =
        ["tag", "mode", "state", "since", "limit"].into_iter().filter_map(|name| Some((name, typed.get(name)?)));
    let given: Vec<_> = given.collect();
    let query =
        |next: String| Serializer::new(String::new()).extend_pairs(&given).append_pair("cursor", &next).finish();
    let (filtered, older) = (!given.is_empty(), page.next.map(query));
    Ok(Page::new("Jobs", &Listing { jobs: page.jobs, typed: &typed, filtered, older, all_projects: caller.admin }))
}

pub async fn export(
    State(gateway): State<Arc<Gateway>>,
    Extension(Context { caller, .. }): Extension<Context>,
) -> Outcome<impl IntoResponse> {
    let headers = [
        (header::CONTENT_TYPE, "application/x-ndjson"),
        (header::CONTENT_DISPOSITION, "attachment; filename=capitoline-jobs.ndjson"),
    ];
    Ok((headers, Body::from_stream(gateway.jobs.export(&caller, None)?)))
}

impl Listing<'_> {
    fn is_changing(&self) -> bool {
        self.jobs.iter().any(|job| !job.state.is_finished())
    }
}
