//! One job's page, and what can be done to the job.

use std::sync::Arc;

use askama::Template;
use axum::{
    Json,
    extract::State,
    http::header,
    response::{IntoResponse, Redirect},
};

use super::{
    page::{Outcome, Page},
    progress::{self, Round},
    result::Reading,
    show,
    timeline::Timeline,
};
use crate::{
    api::jobs::About,
    gateway::Gateway,
    jobs::{self, Job, Summary},
};

#[derive(Template)]
#[template(path = "job.html")]
struct JobPage<'a> {
    job: &'a Job,
    summary: &'a Summary,
    rounds: Vec<Round<'a>>,
    result: Option<Reading<'a>>,
    timeline: Option<Timeline>,
}

pub fn title(job: &Summary) -> String {
    let asked = || job.effective.council.clone().unwrap_or_else(|| job.effective.vendors.join(", "));
    job.title().map_or_else(|| format!("Asked of {} ({})", asked(), job.id), String::from)
}

pub fn redirect(id: &str) -> Redirect {
    Redirect::to(&format!("/ui/jobs/{id}"))
}

pub async fn show(State(gateway): State<Arc<Gateway>>, About { jobs, context, id }: About) -> Outcome {
    let (job, progress) = (jobs.get(&context.caller, &id).await?, jobs.progress(&context.caller, &id).await?);
    let (summary, timeline) = (&job.summary, Timeline::read(&gateway, &context.caller, &id).await?);
    let (rounds, result) = (progress::rounds(&progress, &summary.effective), job.result.as_ref().map(Reading::new));
    Ok(Page::new(&title(summary), &JobPage { job: &job, summary, rounds, result, timeline }))
}

pub async fn export(About { jobs, context, id }: About) -> Outcome<impl IntoResponse> {
    let job = jobs.get(&context.caller, &id).await?;
    Ok(([(header::CONTENT_DISPOSITION, format!("attachment; filename={}.json", job.summary.id))], Json(job)))
}

pub async fn cancel(About { jobs, context, id }: About) -> Outcome<Redirect> {
    Ok(redirect(&jobs.cancel(&context.caller, &id).await?.id))
}

pub async fn retry(About { jobs, context, id }: About) -> Outcome<Redirect> {
    Ok(redirect(&jobs.retry(&context, &id).await?.id))
}

pub async fn delete(About { jobs, context, id }: About) -> Outcome<Redirect> {
    jobs.delete(&context.caller, &id).await?;
    Ok(Redirect::to("/ui/jobs"))
}

impl JobPage<'_> {
    /// Of those that were planned. A seat that is lost makes fewer, and one that steps down makes more.
    fn calls_left(&self) -> usize {
        self.summary.estimated_cost.calls.saturating_sub(self.rounds.iter().map(|round| round.done).sum())
    }

    /// Unless the title has said it all.
    fn question(&self) -> Option<&String> {
        self.job.prompt.as_ref().filter(|&prompt| Some(prompt.as_str()) != self.summary.title())
    }
}
