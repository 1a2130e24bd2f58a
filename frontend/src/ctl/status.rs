//! `capctl status`.

use reqwest::Method;

use super::{
    Client, Outcome,
    terminal::{self, Format},
};
use crate::{
    api::health::{Health, Provider, Window},
    time,
};

pub async fn run(client: &Client, format: Format) -> Outcome {
    let health = fetch(client).await?;
    format.print(&health, &show(&health))?;
    match (health.runner, health.storage.writable) {
        (false, _) => Err("the frontend cannot reach the runner; their logs say why".into()),
        (_, false) => Err("the frontend cannot write its database; its log says why".into()),
        _ => Ok(()),
    }
}

pub async fn fetch(client: &Client) -> Outcome<Health> {
    Ok(client.exchange(client.request(Method::GET, &["health"])).await?.json().await?)
}

pub fn show(health: &Health) -> String {
    let providers = health.providers.as_deref().unwrap_or_default();
    let table = terminal::table(["PROVIDER", "STATE", "VERSION", "CALLS", "QUOTA LEFT"], providers.iter().map(row));
    let notes = providers.iter().filter(|provider| !provider.detail.is_empty());
    let notes: String = notes.map(|provider| format!("\n{}: {}", provider.id, provider.detail)).collect();
    let pauses = providers.iter().flat_map(|provider| &provider.pauses);
    let notes = pauses.fold(notes, |notes, pause| format!("{notes}\n{pause}"));
    if notes.is_empty() { table } else { format!("{table}\n{notes}") }
}

fn row(provider: &Provider) -> [String; 5] {
    let calls = match (provider.active, provider.waiting) {
        (active, 0) => active.to_string(),
        (active, waiting) => format!("{active} + {waiting} waiting"),
    };
    let quota = provider.windows.iter().map(left).reduce(|all, window| all + "\n" + &window);
    let or_dash = |text: Option<String>| text.unwrap_or_else(|| "-".into());
    [provider.id.clone(), provider.state.clone(), or_dash(provider.version.clone()), calls, or_dash(quota)]
}

fn left(window: &Window) -> String {
    let percent = ((1.0 - window.used) * 100.0).clamp(0.0, 100.0);
    match window.resets_at.map(|at| at.as_second() - capitoline_host::now()) {
        Some(..=0) => format!("{}: reset since the last call", window.name),
        Some(wait) => format!("{}: {percent:.0} %, resets in {}", window.name, time::span(wait)),
        None => format!("{}: {percent:.0} %", window.name),
    }
}
