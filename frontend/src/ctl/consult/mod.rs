//! `capctl consult`, `capctl jobs` and `capctl export`.

mod claims;
pub mod jobs;
mod screen;

use std::{
    io::{self, Write},
    num::NonZeroU32,
    path::PathBuf,
};

use futures_util::StreamExt;
use reqwest::Method;
use serde_json::Value;

use super::{
    Client, Outcome, prompt,
    terminal::{self, Format},
};
use crate::{
    api::jobs::Accepted,
    deliberate::consult::{Mode, Request},
    jobs::Job,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// Text piped to stdin is added after it, or stands in for it. With --claims, it is their context; `-` reads stdin
    prompt: Vec<String>,
    /// Verify the claims in a file: one on each line, or JSON
    #[arg(long, value_name = "FILE", conflicts_with = "mode")]
    claims: Option<PathBuf>,
    /// fanout, synthesis, debate or council [default: fanout]
    #[arg(long, short, value_parser = |word: &str| serde_json::from_value::<Mode>(word.into()))]
    mode: Option<Mode>,
    /// Whom to ask, with commas between [default: the first two that are available]
    #[arg(long, value_delimiter = ',')]
    vendors: Vec<String>,
    /// A vendor's model; repeat it for others
    #[arg(long = "model", value_name = "VENDOR=MODEL", value_parser = pair)]
    models: Vec<(String, String)>,
    /// Instructions for the models
    #[arg(long, short)]
    system: Option<String>,
    /// low, medium, high, xhigh, max or ultra
    #[arg(long, short)]
    effort: Option<String>,
    /// The most output of each call, reasoning included
    #[arg(long)]
    max_tokens: Option<NonZeroU32>,
    /// A title for the job
    #[arg(long)]
    name: Option<String>,
    /// A label to find the job by; repeat it for more
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Print the job's id, and do not wait
    #[arg(long, short)]
    detach: bool,
    #[command(flatten)]
    format: Format,
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(vendor, model)| (vendor.into(), model.into())).ok_or("expected VENDOR=MODEL")
}

impl Arguments {
    fn into_request(self) -> Outcome<Request> {
        let claims = self.claims.as_deref().map(claims::read).transpose()?;
        let plain = claims.is_some() && self.prompt != ["-"];
        Ok(Request {
            prompt: Some(if plain { self.prompt.join(" ") } else { prompt::read(&self.prompt)? }),
            mode: if claims.is_some() { Some(Mode::Verify) } else { self.mode },
            claims,
            system: self.system,
            vendors: Some(self.vendors),
            models: Some(self.models.into_iter().collect()),
            effort: self.effort,
            max_tokens: self.max_tokens,
            name: self.name,
            tags: Some(self.tags),
            ..Request::default()
        })
    }
}

pub async fn run(client: &Client, arguments: Arguments) -> Outcome {
    let (detach, format) = (arguments.detach, arguments.format);
    let request = client.request(Method::POST, &["v1", "consult"]).json(&arguments.into_request()?);
    let accepted: Accepted = client.json(request).await?;
    writeln!(io::stderr(), "{}", terminal::inert(&screen::plan(&accepted)))?;
    if detach { format.print(&accepted, &accepted.job_id) } else { follow(client, &accepted.job_id, format).await }
}

/// Shows a job's progress on stderr, and then its result. A job that did not succeed is an error.
async fn follow(client: &Client, id: &str, format: Format) -> Outcome {
    let mut job = fetch(client, id).await?;
    if !job.summary.state.is_finished() {
        let mut events = client.websocket(&format!("/v1/jobs/{}/stream", job.summary.id)).await?;
        while let Some(Ok(message)) = events.next().await {
            let event: Value = serde_json::from_slice(&message.into_data()).unwrap_or_default();
            let progress = &event["progress"];
            if let Some(stage) = progress["stage"].as_str() {
                writeln!(io::stderr(), "· {stage}: {} of {}", progress["done"], progress["total"])?;
            }
        }
        job = fetch(client, id).await?;
    }
    match &job.result {
        _ if format.json => terminal::print_json(&job)?,
        Some(report) => terminal::print(&screen::report(report))?,
        None => {}
    }
    writeln!(io::stderr(), "\n{}", terminal::inert(&screen::closing(&job.summary)))?;
    match job.summary.error {
        Some(error) => Err(terminal::inert(&error).into()),
        None if job.summary.state.is_finished() => Ok(()),
        None => Err(format!("the gateway went away; `capctl jobs show {}` goes on waiting", job.summary.id).into()),
    }
}

async fn fetch(client: &Client, id: &str) -> Outcome<Job> {
    client.get(&["v1", "jobs", id]).await
}
