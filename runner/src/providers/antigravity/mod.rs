//! Antigravity's `agy`, spoken to in its `stream-json` dialect.

mod failure;
mod guard;
mod home;
mod input;
mod listing;
mod picture;
mod session;

use std::{path::Path, sync::Arc};

use capitoline_proto::{Call, Capabilities, Failure, Output, SchemaForm};
use serde_json::Value;

use self::{guard::Job, listing::Listing};
use super::{Binding, Cli, Dialect, Launch, Printed, Rehearsal, Session, SignIn, Site, Step, Survey, Traits};

pub struct Antigravity;

impl Cli for Antigravity {
    fn traits(&self) -> &'static Traits {
        &Traits {
            install: "curl -fsSL https://antigravity.google/cli/install.sh | bash",
            login_files: &[home::TOKEN],
            // The user's own login is usually in the keyring, which no confined process may reach.
            borrow: None,
            sigterm: true,
            key_file: None,
        }
    }

    fn survey(&self, site: &Site, dir: &Path, answers: &[Printed]) -> Result<Step, String> {
        let ask = |args: &[&str]| Step::from(home::launch(site, dir).args(args));
        Ok(match answers {
            [] => ask(&["--version"]),
            [version] if !version.success => return Err(version.complaint("agy --version")),
            // With no login, agy may wait a minute for someone to sign in.
            [version] if site.login_files.is_empty() => done(version, Listing::default(), ""),
            [_] => ask(&["models"]),
            [version, models] if !models.success && failure::is_signed_out(&models.stderr) => {
                done(version, Listing::default(), "")
            }
            // No call can start without the listing, which holds each model's full id.
            [_, models] if !models.success || Listing::read(&models.stdout).is_empty() => {
                return Err(models.complaint("agy models"));
            }
            [_, _] => ask(&["--output-format", "json", "-p", "/usage"]),
            [version, models, usage, ..] => done(version, Listing::read(&models.stdout), &usage.stdout),
        })
    }

    fn sign_in(&self, site: &Site) -> SignIn {
        SignIn { launch: Some(Launch::default().env("HOME", &site.login_dir)), paste: None }
    }

    fn rehearsal(&self) -> Option<Rehearsal> {
        None
    }
}

/// Only an account has a listing.
fn done(version: &Printed, listing: Listing, usage: &str) -> Step {
    Step::Done(Survey {
        version: version.stdout.split_whitespace().last().unwrap_or_default().into(),
        signed_in: !listing.is_empty(),
        capabilities: Capabilities {
            schema: true,
            schema_form: SchemaForm::Object,
            draws: true,
            ..Capabilities::default()
        },
        models: listing.models(),
        windows: listing::windows(usage),
        dialect: Arc::new(listing),
    })
}

const SCHEMA_FILE: &str = "schema.json";
/// Stands in a binding where a schema would, and is no JSON.
const DRAW: &str = "draw";

impl Dialect for Listing {
    fn admit(&self, call: &Call) -> Result<(), Failure> {
        if let Output::Json(schema) = &call.prompt.output
            && !serde_json::from_str::<Value>(schema).is_ok_and(|schema| schema["type"] == "object")
        {
            return Err(Failure::Invalid(r#"Antigravity takes only a schema whose root has "type": "object""#.into()));
        }
        input::message(&call.prompt).map(drop)
    }

    fn binding(&self, call: &Call) -> Binding {
        let output = match &call.prompt.output {
            Output::Text => None,
            Output::Json(schema) => Some(schema.clone()),
            Output::Image => Some(DRAW.into()),
        };
        Binding([self.full_id(&call.model, call.effort)].into_iter().chain(output).collect())
    }

    fn start(&self, site: &Site, dir: &Path, Binding(binding): &Binding) -> (Launch, Box<dyn Session>) {
        let model = binding.first().into_iter().flat_map(|id| ["--model", id]);
        let mut launch = home::launch(site, dir).args(site.args()).args(model);
        let job = match binding.get(1).map(String::as_str) {
            None => Job::Write,
            Some(DRAW) => Job::Draw,
            Some(schema) => {
                let file = Path::new(Launch::TMP).join(SCHEMA_FILE);
                launch = launch.args(["--json-schema".into(), dir.join(&file)]);
                launch.files.push((file, schema.into()));
                Job::FillSchema
            }
        };
        (home::with_agent(launch, job), Box::new(session::AgySession::new(job)))
    }
}
