//! `capctl measure`.

mod questions;
mod score;

use std::{path::PathBuf, time::Duration};

use indicatif::{ProgressBar, ProgressStyle};
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::{Client, Outcome, chat::Chat, terminal};
use crate::{ask::council::Record, deliberate::failure_of};
use questions::Question;
use score::{Reply, Score};

#[derive(clap::Args)]
pub struct Arguments {
    /// One question a line: {"question": "…", "answer": "…"}
    file: PathBuf,
    /// A council or a model; repeat it to compare several
    #[arg(long = "model", short, value_name = "MODEL", default_value = "capitoline", value_delimiter = ',')]
    models: Vec<String>,
    /// low, medium, high, xhigh, max or ultra
    #[arg(long, short)]
    effort: Option<String>,
    #[command(flatten)]
    format: terminal::Format,
}

pub async fn run(client: &Client, arguments: Arguments) -> Outcome {
    let (questions, effort) = (questions::read(&arguments.file)?, arguments.effort.as_deref());
    crate::ask::effort(effort, "--effort")?;
    for model in &arguments.models {
        client.send(client.request(Method::GET, &["v1", "models", model])).await?;
    }
    let mut scores: Vec<_> = arguments.models.into_iter().map(|model| Score { model, ..Score::default() }).collect();
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len}, {eta} left  {wide_msg}")?;
    let bar = ProgressBar::new((questions.len() * scores.len()) as u64).with_style(style);
    bar.enable_steady_tick(Duration::from_secs(1));
    // What has been paid for is reported even if the rest is not wanted.
    let whole = tokio::select! {
        () = ask_all(client, &questions, effort, &mut scores, &bar) => true,
        _ = tokio::signal::ctrl_c() => false,
    };
    bar.finish_and_clear();
    scores.iter_mut().for_each(Score::share_failures);
    arguments.format.print(&json!({ "questions": questions.len(), "models": scores }), &score::table(&scores))?;
    match scores.iter().map(|score| score.failed).sum() {
        _ if !whole => Err("interrupted: the figures cover only the questions asked".into()),
        0 => Ok(()),
        failed => Err(format!("{failed} of the requests failed, and count as not correct").into()),
    }
}

/// Question by question, so that a measurement cut short still compares like with like.
async fn ask_all(
    client: &Client,
    questions: &[Question],
    effort: Option<&str>,
    scores: &mut [Score],
    bar: &ProgressBar,
) {
    for (number, question) in (1..).zip(questions) {
        for score in scores.iter_mut() {
            bar.set_message(terminal::inert(&score.model));
            match ask(client, &score.model, question, effort).await {
                Ok((reply, record)) => {
                    score.add(number, question, Ok(reply));
                    record.into_iter().for_each(|record| add_members(score, number, question, record));
                }
                Err(error) => {
                    bar.suspend(|| eprintln!("question {number}, {}: {error}", terminal::inert(&score.model)));
                    score.add(number, question, Err(error.to_string()));
                }
            }
            bar.inc(1);
        }
    }
}

async fn ask(
    client: &Client,
    model: &str,
    question: &Question,
    effort: Option<&str>,
) -> Outcome<(Reply, Option<Record>)> {
    let request = Chat { model, prompt: &question.prompt(), effort, ..Chat::default() }.request(client);
    let started = Instant::now();
    let response: Value = client.json(request).await?;
    let record = Option::<Record>::deserialize(&response["capitoline"]["council"])?;
    let reply = Reply {
        text: response["choices"][0]["message"]["content"].as_str().unwrap_or_default().into(),
        calls: record.as_ref().map_or(1, |record| record.calls),
        tokens: response["usage"]["total_tokens"].as_u64().unwrap_or_default(),
        ms: started.elapsed().as_millis() as u64,
    };
    Ok((reply, record))
}

/// A member is told of no panel, so its answer is what it says alone, at no further cost.
fn add_members(score: &mut Score, number: usize, question: &Question, record: Record) {
    score.degraded += usize::from(record.note.is_some() || !record.lost.is_empty() || !record.abstained.is_empty());
    for member in record.members {
        add_failures(score, number, question, &member.family, &member.fell_back_from);
        let reply = Reply { text: member.answer, calls: 1, tokens: member.tokens.total(), ms: member.ms };
        score.member(&member.family, &member.model).add(number, question, Ok(reply));
    }
    for lost in record.lost {
        if add_failures(score, number, question, &lost.family, &lost.tried) == 0 {
            score.member(&lost.family, "no model").add(number, question, Err(lost.reason));
        }
    }
}

/// Counts against each model that failed in a seat, and says how many did.
fn add_failures(score: &mut Score, number: usize, question: &Question, seat: &str, tried: &[String]) -> usize {
    let failures: Vec<_> = tried.iter().filter_map(|entry| failure_of(entry)).collect();
    for &(model, reason) in &failures {
        score.member(seat, model).add(number, question, Err(reason.into()));
    }
    failures.len()
}
