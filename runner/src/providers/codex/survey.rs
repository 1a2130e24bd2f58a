//! The questions that an installed Codex is asked. They run one at a time, so each may refresh the login.

use std::{path::Path, sync::Arc};

use capitoline_proto::{Capabilities, SchemaForm};
use serde_json::Value;

use super::{
    catalog::{self, Catalog},
    home::{self, Home, KEY_VARIABLE},
    input, output,
};
use crate::providers::{Printed, Site, Step, Survey};

pub fn step(site: &Site, dir: &Path, answers: &[Printed]) -> Result<Step, String> {
    let (version, features, login, rest) = match answers {
        [] => return Ok(home::bare(site, dir).args(["--version"]).into()),
        [version] if !version.success => return Err(version.complaint("codex --version")),
        [_] => return Ok(home::bare(site, dir).args(["features", "list"]).into()),
        [_, features] if !features.success => return Err(features.complaint("codex features list")),
        [_, _] => return Ok(home::signed(site, dir).args(["login", "status"]).into()),
        [version, features, login, rest @ ..] => (version, features, login, rest),
    };
    let plan = login.success && !login.stderr.contains("API key");
    let mut home = Home::new(site, plan, catalog::features(&features.stdout))?;
    let [listing, rest @ ..] = rest else { return Ok(home.launch(site, dir).args(["debug", "models"]).into()) };
    let catalog = Catalog::read(&listing.stdout).ok_or_else(|| listing.complaint("codex debug models"))?;
    let models = catalog.models(plan);
    home.catalog = Some(catalog.disarmed());
    // A key has no windows, but its error still shows that Codex starts with these settings.
    let [limits] = rest else {
        return Ok(Step::Ask(home.question(site, dir, "account/rateLimits/read", &Value::Null)));
    };
    Ok(Step::Done(Survey {
        version: version.stdout.split_whitespace().last().unwrap_or_default().into(),
        signed_in: login.success || site.secrets.contains_key(KEY_VARIABLE),
        capabilities: Capabilities {
            vision: true,
            tools: true,
            schema: true,
            schema_form: SchemaForm::Strict,
            draws: plan,
            sampling: false,
        },
        models,
        windows: output::windows(&reply(limits)?["result"]["rateLimits"]),
        dialect: Arc::new(home),
    }))
}

fn reply(printed: &Printed) -> Result<Value, String> {
    let last = printed.stdout.lines().last().and_then(|line| serde_json::from_str::<Value>(line).ok());
    last.filter(|line| line["id"] == input::QUESTION).ok_or_else(|| printed.complaint("starting codex"))
}
