//! The private home that each process gets. Codex obeys whatever is in its home, such as `AGENTS.md`, skills and MCP
//! servers, so of the login directory it is shown only the login.

use std::path::Path;

use serde_json::Value;
use toml::Table;

use super::input;
use crate::providers::{Launch, Question, Site};

pub const VARIABLE: &str = "CODEX_HOME";
pub const AUTH_FILE: &str = "auth.json";
/// In an `env_file`, it takes the place of the login.
pub const KEY_VARIABLE: &str = "OPENAI_API_KEY";

const CATALOG_FILE: &str = "catalog.json";
const PROVIDER: &str = "capitoline";

pub struct Home {
    /// The login is a ChatGPT plan, not an API key.
    pub plan: bool,
    /// Without one, Codex fetches its own.
    pub catalog: Option<String>,
    settings: Table,
}

impl Home {
    /// The configured settings, and each of `features` off unless they mention it.
    pub fn new<'a>(site: &Site, plan: bool, features: impl Iterator<Item = &'a str>) -> Result<Self, String> {
        let mut settings = Table::try_from(&site.settings.cli_settings)
            .map_err(|error| format!("its cli_settings cannot be written as TOML: {error}"))?;
        let table = settings.entry("features").or_insert(Table::new().into());
        let table = table.as_table_mut().ok_or("its cli_settings.features is not a map")?;
        for feature in features {
            table.entry(feature).or_insert(false.into());
        }
        Ok(Self { plan, catalog: None, settings })
    }

    pub fn launch(&self, site: &Site, dir: &Path) -> Launch {
        let home = Path::new(Launch::HOME);
        let mut launch = signed(site, dir);
        let mut config = self.settings.clone();
        if let Some(catalog) = &self.catalog {
            launch.files.push((home.join(CATALOG_FILE), catalog.clone().into()));
            let path = dir.join(home).join(CATALOG_FILE);
            config.insert("model_catalog_json".into(), path.display().to_string().into());
        }
        config.extend(site.base_url().map(|url| ("chatgpt_base_url".into(), account_url(url).into())));
        config.insert("model_provider".into(), PROVIDER.into());
        config.insert("model_providers".into(), Table::from_iter([(PROVIDER.into(), self.provider(site))]).into());
        launch.files.push((home.join("config.toml"), config.to_string().into()));
        launch
    }

    /// One request to the `app-server`.
    pub fn question(&self, site: &Site, dir: &Path, method: &str, params: &Value) -> Question {
        let [hello, greeted] = input::greeting();
        let input = format!("{hello}\n{greeted}\n{}\n", input::request(input::QUESTION, method, params));
        let until = |line: &[u8]| serde_json::from_slice(line).is_ok_and(|line: Value| line["id"] == input::QUESTION);
        Question { launch: self.launch(site, dir).args(site.args()), input: input.into(), until: Some(until) }
    }

    /// The built-in provider cannot be changed, and its retries and its WebSocket both repeat text.
    fn provider(&self, site: &Site) -> toml::Value {
        let login = if site.secrets.contains_key(KEY_VARIABLE) {
            ("env_key", KEY_VARIABLE.into())
        } else {
            ("requires_openai_auth", true.into())
        };
        let fixed = [
            ("name", "OpenAI".into()),
            ("supports_websockets", false.into()),
            ("request_max_retries", 0.into()),
            ("stream_max_retries", 0.into()),
        ];
        let path = if self.plan { "backend-api/codex" } else { "v1" };
        let url = site.base_url().map(|url| ("base_url", format!("{url}/{path}").into()));
        fixed.into_iter().chain([login]).chain(url).map(|(key, value)| (key.into(), value)).collect::<Table>().into()
    }
}

/// With an empty home.
pub fn bare(site: &Site, dir: &Path) -> Launch {
    Launch::new(site, dir).env(VARIABLE, dir.join(Launch::HOME))
}

/// With the login alone. Codex follows the links, also when it saves a new token.
pub fn signed(site: &Site, dir: &Path) -> Launch {
    let link = |name| (Path::new(Launch::HOME).join(name), site.login_dir.join(name));
    let login = (!site.secrets.contains_key(KEY_VARIABLE)).then_some(AUTH_FILE);
    Launch { links: login.into_iter().chain(["installation_id"]).map(link).collect(), ..bare(site, dir) }
}

/// Codex moves a model call to HTTPS if it shares the account's origin, so a loopback server gets its other name here.
fn account_url(origin: &str) -> String {
    let (number, name) = ("http://127.0.0.1:", "http://localhost:");
    let renamed = |(from, to)| Some(format!("{to}{}", origin.strip_prefix(from)?));
    let origin = [(number, name), (name, number)].into_iter().find_map(renamed).unwrap_or(origin.into());
    format!("{origin}/backend-api/")
}
