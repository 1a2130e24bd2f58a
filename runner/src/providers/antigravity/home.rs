//! The home that each process gets. agy has no mode that keeps nothing, so all that it keeps goes with the call.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::guard::{AGENT, Job};
use crate::providers::{Launch, Site};

/// Under a home, as which the login directory serves at sign-in.
pub const TOKEN: &str = ".gemini/antigravity-cli/antigravity-oauth-token";

/// Models that think hard reach for tools unless they are told that there are none.
const ROLE: &str =
    "You are a helpful assistant. You cannot run commands, open files or search the web. Answer directly.";

fn at_home(path: &str) -> PathBuf {
    Path::new(Launch::HOME).join(path)
}

/// A refreshed token that is written through the link reaches the login. One that replaces the link goes with the
/// call, and the login's own refresh token, which Google does not rotate, stays good.
pub fn launch(site: &Site, dir: &Path) -> Launch {
    let mut launch = Launch::new(site, dir);
    let settings = Value::Object(site.settings.cli_settings.clone()).to_string();
    launch.files.push((at_home(".gemini/antigravity-cli/settings.json"), settings.into()));
    launch.links.push((at_home(TOKEN), site.login_dir.join(TOKEN)));
    site.base_url().into_iter().fold(launch, |launch, url| launch.env("GOOGLE_GEMINI_BASE_URL", url))
}

/// No flag removes agy's tools, but an agent of our own has none. Only the default agent can draw.
pub fn with_agent(mut launch: Launch, job: Job) -> Launch {
    let tools = match job {
        Job::Write => "",
        Job::FillSchema => "finish",
        Job::Draw => return launch,
    };
    let agent = format!(
        "---\nname: {AGENT}\ndescription: Answers in text.\nmainAgent: true\nsubagent: false\ntools: [{tools}]\n\
         inheritMcp: false\ninheritCustomizations: false\nexcludeDefaultComponents: true\n\
         commandExecutionPolicy: \"off\"\n---\n{ROLE}\n"
    );
    launch.files.push((at_home(&format!(".gemini/config/agents/{AGENT}.md")), agent.into()));
    launch.args(["--agent", AGENT])
}

/// Where a conversation keeps what it makes, if agy's id for it is a plain name.
pub fn artifacts(conversation: &str) -> Option<PathBuf> {
    let plain = !conversation.is_empty() && conversation.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    plain.then(|| at_home(".gemini/antigravity-cli/brain").join(conversation))
}
