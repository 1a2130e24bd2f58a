//! Claude Code, spoken to in its `stream-json` dialect.

mod content;
mod failure;
mod input;
mod offer;
mod output;
mod session;

use std::{path::Path, sync::Arc};

use capitoline_proto::{Call, Capabilities, SchemaForm};
use serde_json::{Value, json};

use super::{
    Binding, Borrow, Cli, Dialect, Launch, Paste, Printed, Question, Rehearsal, Session, SignIn, Site, Step, Survey,
    Traits,
};

/// Settings that hold a long-lived token. Unlike the CLI's usual login, it never refreshes, and it keeps the
/// account's email address out of the prompt.
const TOKEN_FILE: &str = "capitoline-token.json";

const CREDENTIALS_FILE: &str = ".credentials.json";

pub struct Claude;

impl Cli for Claude {
    fn traits(&self) -> &'static Traits {
        &Traits {
            install: "npm install -g @anthropic-ai/claude-code",
            login_files: &[TOKEN_FILE, CREDENTIALS_FILE],
            borrow: Some(Borrow { dir: ".claude", owner_only: true }),
            sigterm: true,
            key_file: None,
        }
    }

    fn survey(&self, site: &Site, dir: &Path, answers: &[Printed]) -> Result<Step, String> {
        Ok(match answers {
            [] => launch(site, dir).args(["--version"]).into(),
            [version] if !version.success => return Err(version.complaint("claude --version")),
            [_] => signed(site, dir).args(["auth", "status"]).into(),
            [_, _] => {
                let input = format!("{}\n", input::list_models()).into_bytes();
                Step::Ask(Question { launch: signed(site, dir).args(site.args()), input, until: None })
            }
            [version, login, listing, ..] => Step::Done(Survey {
                version: version.stdout.split_whitespace().next().unwrap_or_default().into(),
                signed_in: signed_in(login)?,
                capabilities: Capabilities {
                    vision: true,
                    tools: true,
                    schema: true,
                    schema_form: SchemaForm::Object,
                    ..Capabilities::default()
                },
                models: output::models(&listing.stdout).ok_or_else(|| listing.complaint("starting claude"))?,
                windows: Vec::new(),
                dialect: Arc::new(Claude),
            }),
        })
    }

    fn sign_in(&self, site: &Site) -> SignIn {
        let launch = Launch::default().env("CLAUDE_CONFIG_DIR", &site.login_dir).args(["setup-token"]);
        SignIn { launch: Some(launch), paste: Some(Paste { name: "token", file: TOKEN_FILE, store: token_settings }) }
    }

    fn rehearsal(&self) -> Option<Rehearsal> {
        let login = vec![(TOKEN_FILE, token_settings("sk-ant-oat01-made-up").ok()?)];
        Some(Rehearsal { login, plant: &["CLAUDE.md"], ..Rehearsal::default() })
    }
}

impl Dialect for Claude {
    fn gains_by_priming(&self, _: &Call) -> bool {
        true
    }

    fn start(&self, site: &Site, dir: &Path, _: &Binding) -> (Launch, Box<dyn Session>) {
        let launch = signed(site, dir).args(site.args());
        (
            offer::VARIABLES.into_iter().fold(launch, |launch, (name, value)| launch.env(name, value)),
            Box::new(session::ClaudeSession::new(site.login_files.contains(&TOKEN_FILE))),
        )
    }
}

fn launch(site: &Site, dir: &Path) -> Launch {
    // A token keeps the email address out only while the CLI sees no other login.
    let both = [TOKEN_FILE, CREDENTIALS_FILE].iter().all(|file| site.login_files.contains(file));
    let config = if both { &dir.join(Launch::HOME) } else { &site.login_dir };
    let launch = Launch::new(site, dir).env("CLAUDE_CONFIG_DIR", config);
    site.base_url().into_iter().fold(launch, |launch, url| launch.env("ANTHROPIC_BASE_URL", url))
}

fn signed(site: &Site, dir: &Path) -> Launch {
    let token = site.login_files.contains(&TOKEN_FILE).then(|| ["--settings".into(), site.login_dir.join(TOKEN_FILE)]);
    launch(site, dir).args(token.into_iter().flatten())
}

fn signed_in(status: &Printed) -> Result<bool, String> {
    let parsed = serde_json::from_str::<Value>(&status.stdout).ok();
    parsed.and_then(|status| status["loggedIn"].as_bool()).ok_or_else(|| status.complaint("claude auth status"))
}

fn token_settings(token: &str) -> Result<String, String> {
    if token.starts_with("sk-ant-api") {
        return Err("that is an API key, which goes in providers.claude.env_file as ANTHROPIC_API_KEY".into());
    }
    if !token.starts_with("sk-ant-") || !token.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) {
        return Err("that is not a token from `claude setup-token`, which starts with sk-ant-".into());
    }
    Ok(json!({ "env": { "CLAUDE_CODE_OAUTH_TOKEN": token } }).to_string())
}
