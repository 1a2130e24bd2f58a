//! The running daemons, and a fresh check of each provider.

use std::time::Duration;

use capitoline_config::{Config, Kind, Layout};
use reqwest::Method;
use serde::Deserialize;

use super::{Finding, Level};
use crate::{
    api::health::Provider,
    ctl::{Client, Outcome, status},
};

/// A socket takes connections even while the daemon behind it cannot start.
const PATIENCE: Duration = Duration::from_secs(20);

#[derive(Deserialize)]
struct Checked {
    providers: Vec<Provider>,
}

pub async fn examine(layout: &Layout, config: &Config) -> Outcome<Vec<Finding>> {
    let client = Client::new(layout)?;
    let logs =
        if layout.is_system() { "read `sudo journalctl -eu 'capitoline-*'`" } else { "read what `capctl up` prints" };
    let health = match tokio::time::timeout(PATIENCE, status::fetch(&client)).await {
        Ok(Ok(health)) => health,
        Ok(Err(why)) => return Ok(vec![Finding::fail("frontend", "it cannot be reached", why)]),
        Err(_) => return Ok(vec![Finding::fail("frontend", "it does not answer on its admin socket", logs)]),
    };
    let mut findings = vec![if health.storage.writable {
        Finding::ok("frontend", "it answers on its admin socket")
    } else {
        Finding::fail("frontend", "it cannot write its database", logs)
    }];
    let check = client.request(Method::POST, &["v1", "admin", "health-check"]);
    match client.json::<Checked>(check).await {
        Ok(Checked { providers }) => {
            findings.push(Finding::ok("runner", "it answers the frontend"));
            let found = all_providers(&providers, config).into_iter();
            findings.extend(found.map(|finding| if layout.is_system() { finding.with_sudo() } else { finding }));
        }
        Err(why) => findings.push(Finding::fail("runner", why, logs)),
    }
    Ok(findings)
}

fn all_providers(providers: &[Provider], config: &Config) -> Vec<Finding> {
    let mut findings: Vec<Finding> = providers.iter().map(|one| provider(one, config)).collect();
    if !findings.iter().any(|finding| finding.level == Level::Ok) {
        findings.push(Finding::fail("providers", "none can answer", "follow the cure for one that you have"));
    }
    findings
}

fn provider(provider: &Provider, config: &Config) -> Finding {
    let Provider { id, state, detail, .. } = provider;
    let version = provider.version.as_ref().map(|version| format!("version {version}, ")).unwrap_or_default();
    let found = format!("{version}{}", state.replace('_', " "));
    let proof = match config.providers.get(id).map(|settings| settings.kind(id)) {
        Some(Kind::Claude | Kind::Codex | Kind::Gemini) => ": signed in, and its lockdown proof passed",
        Some(Kind::Antigravity) => ": signed in; it has no lockdown proof, so each call is guarded",
        Some(Kind::Api) | None => "",
    };
    match state.as_str() {
        "ok" if detail.is_empty() => Finding::ok(id, found + proof),
        "ok" => Finding::ok(id, format!("{found}{proof}; {detail}")),
        "paused" => Finding::warn(id, found, format!("wait, or run `capctl resume {id}`")),
        "starting" => Finding::warn(id, found, "ask again in a minute"),
        // Few owners have every vendor's plan.
        "missing" | "signed_out" => {
            Finding::warn(id, found, format!("{detail}; or set providers.{id}.enabled to false"))
        }
        _ => Finding::fail(id, found, detail),
    }
}
