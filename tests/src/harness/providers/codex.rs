//! The real Codex.

use serde_json::json;

use crate::harness::{Provider, Site, paths};
use crate::standin::codex::{REFRESH_PATH, login};

pub const PROVIDER: Provider = Provider { name: "codex", model: "codex-gpt-6-luna", cli_model: "gpt-6-luna", install };

pub const LOGIN_FILE: &str = "state/runner/logins/codex/auth.json";

fn install(site: Site) -> Site {
    site.write(LOGIN_FILE, &login(u32::MAX).to_string());
    signed_out(site)
}

pub fn signed_out(site: Site) -> Site {
    let env = json!({
        "CODEX_REFRESH_TOKEN_URL_OVERRIDE": site.vendor.url() + REFRESH_PATH, "NO_PROXY": "127.0.0.1,localhost",
    });
    site.with_cli("codex", &paths::tool("npm/node_modules/.bin/codex")).configure_provider("codex", json!({"env": env}))
}
