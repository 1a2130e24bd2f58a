//! The real Claude Code.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::harness::{Provider, Site, paths, run};

pub const PROVIDER: Provider = Provider { name: "claude", model: "claude-haiku", cli_model: "haiku", install };

pub const TOKEN: &str = "sk-ant-oat01-made-up-for-tests-0000000000000000000000000000000000000000";

fn install(site: Site) -> Site {
    let site = signed_out(site);
    sign_in(&site);
    site
}

pub fn binary() -> PathBuf {
    paths::tool("npm/node_modules/.bin/claude")
}

pub fn signed_out(site: Site) -> Site {
    site.with_cli("claude", &binary())
}

pub fn sign_in(site: &Site) {
    run(site.capctl_command().args(["login", "claude"]), &format!("{TOKEN}\n")).output();
}

/// A `.credentials.json` like the one that the CLI's own sign-in leaves.
pub fn credentials(token: &str) -> Value {
    json!({"claudeAiOauth": {
        "accessToken": token, "refreshToken": "sk-ant-ort01-made-up", "expiresAt": 4_102_444_800_000_u64,
        "scopes": ["user:inference", "user:profile"], "subscriptionType": "max",
    }})
}
