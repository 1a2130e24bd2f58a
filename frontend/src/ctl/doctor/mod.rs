//! `capctl doctor`: what is wrong with this installation, and the cure for each thing. It spends no quota.

mod backups;
mod finding;
mod gateway;
mod host;
mod units;

use capitoline_config::Layout;

use finding::{Finding, Level};

use super::{
    Outcome,
    config::doubts,
    terminal::{self, Format},
};

pub async fn run(layout: &Layout, format: Format) -> Outcome {
    let findings = examine(layout).await?;
    if format.json {
        terminal::print_json(&serde_json::json!({ "findings": findings }))?;
    } else {
        findings.iter().try_for_each(|finding| terminal::print(&finding.show()))?;
    }
    match findings.iter().filter(|finding| finding.level == Level::Fail).count() {
        0 => Ok(()),
        failed => Err(format!("{failed} of {} checks failed", findings.len()).into()),
    }
}

async fn examine(layout: &Layout) -> Outcome<Vec<Finding>> {
    let mut findings = host::kernel();
    let config = match layout.config() {
        Ok(config) => config,
        Err(mistake) => {
            findings.push(Finding::fail("configuration", mistake, "correct it, then start the gateway again"));
            return Ok(findings);
        }
    };
    findings.push(Finding::ok("configuration", "valid"));
    findings.extend(doubts(&config).map(|(problem, cure)| Finding::warn("councils", problem, cure)));
    findings.extend(host::disk(&layout.usage_db(&config)));
    findings.extend(host::memory(&config));
    // This comes before the units are looked at, because it starts the daemons that wait for a first request.
    let gateway = gateway::examine(layout, &config).await?;
    findings.extend(if layout.is_system() { units::examine(layout, &config)? } else { host::one_user(layout) });
    findings.extend(gateway);
    Ok(findings)
}
