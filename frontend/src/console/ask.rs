//! Asking a model, a council or several vendors. Each becomes a job, so its page outlives the tab.

use std::{sync::Arc, time::Duration};

use askama::Template;
use axum::{Extension, extract::State, response::Redirect};
use sha2::{Digest, Sha256};
use strum::VariantArray;
use tokio::time::timeout;

use super::{
    fields::Fields,
    job,
    page::{Outcome, Page},
    show,
};
use crate::{
    deliberate::consult::{MOST_TAGS, Mode, Quote, Request, WrittenClaim},
    dispatch::Context,
    error::{ApiError, Code},
    gateway::Gateway,
    roster::{self, Entry, Kind},
};

/// An estimate waits for providers that are starting, which the form must not.
const ESTIMATE_WAIT: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, PartialEq, strum::Display, strum::EnumString, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
enum Way {
    Council,
    Model,
    Fanout,
    Synthesis,
    Debate,
    Verify,
}

impl Way {
    /// Its mode, its name, and what it gives.
    fn meaning(self) -> (Mode, &'static str, &'static str) {
        match self {
            Self::Council => (Mode::Council, "Council", "Members answer and rank each other; a judge concludes."),
            Self::Model => (Mode::Fanout, show::ONE_MODEL, "A single answer."),
            Self::Fanout => (Mode::Fanout, "Fanout", "Each vendor's answer, side by side."),
            Self::Synthesis => (Mode::Synthesis, "Synthesis", "Each vendor answers; one merges the answers."),
            Self::Debate => (Mode::Debate, "Debate", "Each vendor answers, then examines the others."),
            Self::Verify => (Mode::Verify, "Verify", "Each vendor tries to refute your claims."),
        }
    }
}

#[derive(Template)]
#[template(path = "ask.html")]
struct Form<'a> {
    typed: &'a Fields,
    way: Way,
    /// Those that can answer come first.
    councils: Vec<Entry>,
    models: Vec<Entry>,
    vendors: Vec<&'a String>,
    quote: Result<Quote, ApiError>,
    error: Option<&'a ApiError>,
}

pub async fn form(State(gateway): State<Arc<Gateway>>, Extension(context): Extension<Context>, typed: Fields) -> Page {
    page(&gateway, &context, &typed, None).await
}

async fn page(gateway: &Gateway, context: &Context, typed: &Fields, error: Option<&ApiError>) -> Page {
    let mut roster = roster::of(gateway, &gateway.dispatcher.catalog(), &context.caller);
    roster.retain(|entry| entry.kind != Kind::Image);
    roster.sort_by_key(|entry| entry.obstacle.is_some());
    let (councils, models): (Vec<_>, Vec<_>) = roster.into_iter().partition(|entry| entry.kind == Kind::Council);
    let usual = if councils.iter().any(|council| council.obstacle.is_none()) { Way::Council } else { Way::Model };
    let way = typed.text("mode").parse().unwrap_or(usual);
    let first = if way == Way::Council { councils.first() } else { models.first() };
    let mut draft = request(gateway, typed, way, first.map(|entry| entry.name.as_str()));
    // The calls are known before a word is typed.
    draft.prompt = draft.prompt.or(Some("?".into()));
    draft.claims.iter_mut().filter(|all| all.is_empty()).for_each(|all| all.push(WrittenClaim::Text("?".into())));
    let starting = |_| Err(Code::Busy.because("the providers are still starting, so there is no estimate yet"));
    let quote = timeout(ESTIMATE_WAIT, gateway.jobs.estimate(context, draft)).await.unwrap_or_else(starting);
    let vendors = gateway.config.consult.ordered().into_iter().map(|(name, _)| name).collect();
    Page::new("Ask", &Form { typed, way, councils, models, vendors, quote, error }).showing(error)
}

pub async fn submit(
    State(gateway): State<Arc<Gateway>>,
    Extension(context): Extension<Context>,
    typed: Fields,
) -> Outcome<Redirect> {
    let way = typed.text("mode").parse().map_err(|_| ApiError::field("mode", "choose whom to ask"))?;
    let request = request(&gateway, &typed, way, None);
    // A double click must not pay twice, while going back and changing the question is a new job.
    let once = typed.get("once").map(|form| format!("ui-{:x}", Sha256::digest(format!("{form} {request:?}"))));
    match gateway.jobs.submit(&context, request, once).await {
        Ok(job) => Ok(job::redirect(&job.id)),
        Err(error) => Err(page(&gateway, &context, &typed, Some(&error)).await),
    }
}

/// The form sends every way's fields. `usual` is the council or the model, if it names none.
fn request(gateway: &Gateway, typed: &Fields, way: Way, usual: Option<&str>) -> Request {
    let text = |name| typed.get(name).map(String::from);
    let chosen = |name| typed.get(name).or(usual).map(String::from);
    let claims = typed.text("claims").lines().map(str::trim).filter(|line| !line.is_empty() && way == Way::Verify);
    // One too many is enough for the refusal, and millions would fill the memory.
    let claims = claims.take(gateway.config.limits.claims.saturating_add(1));
    Request {
        mode: Some(way.meaning().0),
        prompt: text("prompt"),
        system: text("system"),
        effort: text("effort"),
        council: chosen("council").filter(|_| way == Way::Council),
        sole_model: (way == Way::Model).then(|| chosen("model").unwrap_or_default()),
        vendors: (!matches!(way, Way::Council | Way::Model)).then(|| typed.all("vendors").map(String::from).collect()),
        claims: (way == Way::Verify).then(|| claims.map(|claim| WrittenClaim::Text(claim.into())).collect()),
        name: text("name"),
        tags: typed.list("tags").map(|tags| tags.take(MOST_TAGS + 1).collect()),
        ..Request::default()
    }
}
