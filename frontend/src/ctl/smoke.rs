//! `capctl smoke`: shows that each provider still answers, which no free check can.

use std::time::Instant;

use futures_util::future::join_all;
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    Client, Outcome,
    chat::Chat,
    status,
    terminal::{self, Format},
};
use crate::api::{
    admin::prices::{Listing, Priced},
    health::Provider,
};

const PROMPT: &str = "Reply with the single word: ok";

#[derive(Clone, Copy, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
enum Verdict {
    Ok,
    Failed,
    Skipped,
}

#[derive(Serialize)]
struct Trial<'a> {
    provider: &'a str,
    version: Option<&'a str>,
    model: Option<&'a str>,
    result: Verdict,
    ms: Option<u128>,
    detail: String,
}

pub async fn run(client: &Client, format: Format) -> Outcome {
    // This comes first, because it waits for providers that are starting.
    let Listing { models } = client.get(&["v1", "admin", "prices"]).await?;
    let providers = status::fetch(client).await?.providers.unwrap_or_default();
    let trials = join_all(providers.iter().map(|provider| try_out(client, provider, &models))).await;
    let with = |verdict| trials.iter().filter(move |trial| trial.result == verdict).map(|trial| trial.provider);
    let outcome = match with(Verdict::Failed).collect::<Vec<_>>().join(", ") {
        failed if !failed.is_empty() => Err(format!("no answer from {failed}")),
        _ if with(Verdict::Ok).count() == 0 => Err("no provider could be tried; `capctl status` says why".into()),
        _ => Ok(()),
    };
    let shown = format.print(&json!({ "ok": outcome.is_ok(), "providers": trials }), &show(&trials));
    outcome?;
    shown
}

async fn try_out<'a>(client: &Client, provider: &'a Provider, models: &'a [Priced]) -> Trial<'a> {
    let (id, state, version) = (&*provider.id, &*provider.state, provider.version.as_deref());
    let untried = |result, detail| Trial { provider: id, version, model: None, result, ms: None, detail };
    let model = match (state, cheapest(models, id)) {
        ("missing" | "signed_out", _) => return untried(Verdict::Skipped, format!("{state}: {}", provider.detail)),
        ("unsafe", _) | ("failing", None) => return untried(Verdict::Failed, format!("{state}: {}", provider.detail)),
        (_, None) => return untried(Verdict::Failed, "it lists no text model".into()),
        (_, Some(model)) => model,
    };
    let start = Instant::now();
    let trial = match ask(client, model).await {
        Ok(()) => untried(Verdict::Ok, String::new()),
        Err(error) => untried(Verdict::Failed, error.to_string()),
    };
    Trial { model: Some(model), ms: Some(start.elapsed().as_millis()), ..trial }
}

/// One that can answer comes before one that is paused, and one with a price before one with none.
fn cheapest<'a>(models: &'a [Priced], provider: &str) -> Option<&'a str> {
    let cost = |model: &Priced| model.rate.map_or(f64::INFINITY, |rate| rate.input + rate.output);
    let own = models.iter().filter(|model| model.provider == provider);
    own.min_by(|a, b| b.available.cmp(&a.available).then(cost(a).total_cmp(&cost(b)))).map(|model| &*model.model)
}

async fn ask(client: &Client, model: &str) -> Outcome {
    let chat = Chat { model, prompt: PROMPT, effort: Some("low"), ..Chat::default() };
    let reply: Value = client.json(chat.request(client)).await?;
    match reply["choices"][0]["finish_reason"].as_str() {
        Some("stop") => Ok(()),
        other => Err(format!("the answer ended with {}", other.unwrap_or("no reason")).into()),
    }
}

fn show(trials: &[Trial]) -> String {
    let rows = trials.iter().map(|trial| {
        let time = trial.ms.map(|ms| format!("{:.1} s", ms as f64 / 1000.0));
        let result = trial.result.to_string();
        [Some(trial.provider), trial.version, trial.model, Some(&result), time.as_deref(), Some(&trial.detail)]
            .map(|cell| cell.unwrap_or("-").to_owned())
    });
    terminal::table(["PROVIDER", "VERSION", "MODEL", "RESULT", "TIME", "DETAIL"], rows)
}
