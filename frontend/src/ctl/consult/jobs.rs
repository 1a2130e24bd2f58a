//! Stored jobs, from the terminal.

use std::io::{self, Write};

use reqwest::Method;
use serde_json::Value;

use super::{follow, screen};
use crate::{
    api::jobs::Accepted,
    ctl::{
        Client, Outcome,
        terminal::{self, Format},
    },
    jobs::{Page, Summary},
};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// queued, running, done, error, cancelled or interrupted
    #[arg(long)]
    state: Option<String>,
    /// fanout, synthesis, debate, verify or council
    #[arg(long)]
    mode: Option<String>,
    /// Only jobs with this label
    #[arg(long)]
    tag: Option<String>,
    #[command(flatten)]
    since: Since,
    /// How many, up to 500
    #[arg(long, default_value = "20")]
    limit: String,
    /// Print JSON, for scripts
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Args)]
pub struct Since {
    /// Only jobs created from this date or instant on
    #[arg(long)]
    since: Option<String>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show a job's result, once it has finished
    Show { id: String },
    /// Stop a job, and keep its answers so far
    Cancel { id: String },
    /// Make the calls that a job still lacks, and show its result
    Retry { id: String },
    /// Stop a job, and erase it
    Delete { id: String },
}

pub async fn run(client: &Client, arguments: Arguments) -> Outcome {
    let format = Format { json: arguments.json };
    match &arguments.command {
        None => list(client, &arguments).await,
        Some(Command::Show { id }) => follow(client, id, format).await,
        Some(Command::Retry { id }) => {
            client.json::<Accepted>(client.request(Method::POST, &["v1", "jobs", id, "retry"])).await?;
            follow(client, id, format).await
        }
        Some(Command::Cancel { id }) => {
            let job: Summary = client.json(client.request(Method::POST, &["v1", "jobs", id, "cancel"])).await?;
            format.print(&job, &screen::closing(&job))
        }
        Some(Command::Delete { id }) => {
            let reply: Value = client.json(client.request(Method::DELETE, &["v1", "jobs", id])).await?;
            format.print(&reply, &format!("{id} is erased."))
        }
    }
}

async fn list(client: &Client, Arguments { state, mode, tag, since, limit, json, .. }: &Arguments) -> Outcome {
    let filters = [("state", state), ("mode", mode), ("tag", tag), ("since", &since.since)];
    let query: Vec<_> = filters.iter().filter_map(|(name, value)| Some((*name, value.as_deref()?))).collect();
    let request = client.request_with(Method::GET, &["v1", "jobs"], &[&query[..], &[("limit", limit)]].concat());
    let page: Page = client.json(request).await?;
    if *json {
        return terminal::print_json(&page);
    }
    if page.jobs.is_empty() {
        return terminal::print(if query.is_empty() {
            "No job is stored; `capctl consult` starts one."
        } else {
            "No job fits."
        });
    }
    let rows = page.jobs.into_iter().map(|job| {
        let (created, name) =
            (job.created_at.strftime("%F %R UTC").to_string(), job.title().unwrap_or_default().into());
        [job.id, job.project, job.state.to_string(), job.mode.to_string(), created, screen::usd(job.cost.usd), name]
    });
    terminal::print(&terminal::table(["ID", "PROJECT", "STATE", "MODE", "CREATED", "AT LIST PRICE", "NAME"], rows))?;
    page.next.map_or(Ok(()), |_| Ok(writeln!(io::stderr(), "There are older ones; raise --limit, or filter.")?))
}

pub async fn export(client: &Client, Since { since }: Since) -> Outcome {
    let query = [("since", since.as_deref().unwrap_or_default())];
    let mut response = client.send(client.request_with(Method::GET, &["v1", "export"], &query)).await?;
    while let Some(chunk) = response.chunk().await.map_err(|_| "the export broke off, and is not whole")? {
        io::stdout().write_all(&chunk)?;
    }
    Ok(())
}
