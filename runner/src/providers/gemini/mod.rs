//! Gemini CLI, spoken to in the Agent Client Protocol (ACP), with an API key.

mod acp;
mod failure;
mod request;
mod session;
mod settings;

use std::{path::Path, sync::Arc};

use capitoline_proto::{Call, Capabilities, Failure};

use super::{
    Binding, Cli, Dialect, Launch, Paste, Printed, Question, Rehearsal, Session, SignIn, Site, Step, Survey, Traits,
};

const KEY_FILE: &str = "capitoline-key.env";
const KEY_VARIABLE: &str = "GEMINI_API_KEY";
/// The key of the lockdown proof, which no vendor ever sees.
const REHEARSAL_KEY: &str = "made-up-for-the-lockdown-proof";
/// Stays empty, which spares the CLI the making of an agent's prompt.
const SYSTEM_FILE: &str = "system.md";

pub struct Gemini;

impl Cli for Gemini {
    fn traits(&self) -> &'static Traits {
        &Traits {
            install: "npm install -g @google/gemini-cli",
            login_files: &[KEY_FILE],
            borrow: None,
            sigterm: true,
            key_file: Some(KEY_FILE),
        }
    }

    /// A start costs a second of processor, so one run tells all, and without a key there is none.
    fn survey(&self, site: &Site, dir: &Path, answers: &[Printed]) -> Result<Step, String> {
        let launch = launch(site, dir);
        let signed_in = launch.env.get(KEY_VARIABLE).is_some_and(|key| !key.is_empty());
        let (version, models) = match answers {
            [] if signed_in => {
                let input = format!("{}\n{}\n", acp::initialize(), acp::new_session(&dir.join(Launch::WORK)));
                return Ok(Step::Ask(Question { launch, input: input.into(), until: Some(acp::ends_survey) }));
            }
            [] => Default::default(),
            [run, ..] => acp::version_and_models(&run.stdout).ok_or_else(|| run.complaint("starting gemini"))?,
        };
        Ok(Step::Done(Survey {
            version,
            signed_in,
            capabilities: Capabilities { vision: true, schema: true, sampling: true, ..Capabilities::default() },
            models,
            windows: Vec::new(),
            dialect: Arc::new(Gemini),
        }))
    }

    fn sign_in(&self, _: &Site) -> SignIn {
        let name = "API key from https://aistudio.google.com/apikey";
        SignIn { launch: None, paste: Some(Paste { name, file: KEY_FILE, store: key_line }) }
    }

    fn rehearsal(&self) -> Option<Rehearsal> {
        Some(Rehearsal { login: vec![(KEY_FILE, key_line(REHEARSAL_KEY).ok()?)], ..Rehearsal::default() })
    }
}

impl Dialect for Gemini {
    fn admit(&self, call: &Call) -> Result<(), Failure> {
        if request::is_too_long(&call.prompt) { Err(Failure::ContextLength) } else { Ok(()) }
    }

    fn start(&self, site: &Site, dir: &Path, _: &Binding) -> (Launch, Box<dyn Session>) {
        let rehearsing = site.secrets.get(KEY_VARIABLE).is_some_and(|key| key == REHEARSAL_KEY);
        let tools = if rehearsing { request::Tools::Shown } else { request::Tools::Blanked };
        (launch(site, dir), Box::new(session::GeminiSession::new(dir, tools)))
    }
}

fn launch(site: &Site, dir: &Path) -> Launch {
    let mut launch = Launch::new(site, dir)
        .args(site.args())
        .env("GEMINI_CLI_HOME", dir.join(Launch::HOME))
        .env("GEMINI_SYSTEM_MD", dir.join(SYSTEM_FILE))
        .env(settings::DOLLAR, "$");
    let lockdown = serde_json::Value::from(site.settings.cli_settings.clone()).to_string();
    launch.files = vec![(settings::file_in(Launch::HOME), lockdown.into()), (SYSTEM_FILE.into(), Vec::new())];
    site.base_url().into_iter().fold(launch, |launch, url| launch.env("GOOGLE_GEMINI_BASE_URL", url))
}

fn key_line(key: &str) -> Result<String, String> {
    let plain = key.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    // Other vendors' keys start with `sk-`, and must not be sent to this one.
    if key.len() < 20 || !plain || key.starts_with("sk-") {
        return Err("that is not a Gemini API key, which https://aistudio.google.com/apikey gives".into());
    }
    Ok(format!("{KEY_VARIABLE}={key}\n"))
}
