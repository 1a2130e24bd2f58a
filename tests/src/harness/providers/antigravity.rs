//! A scripted Antigravity CLI, `src/bin/agy`: the real one cannot run without an account.

use crate::harness::{Provider, Site, paths, run};

pub const PROVIDER: Provider =
    Provider { name: "antigravity", model: "antigravity-gemini-flash", cli_model: "gemini-3.8-flash", install };

/// Where a sign-in leaves the token, in a site.
pub const TOKEN_FILE: &str = "state/runner/logins/antigravity/.gemini/antigravity-cli/antigravity-oauth-token";

fn install(site: Site) -> Site {
    let site = signed_out(site);
    sign_in(&site);
    site
}

pub fn signed_out(site: Site) -> Site {
    site.with_cli(PROVIDER.name, &paths::binary("agy"))
}

pub fn sign_in(site: &Site) {
    run(site.capctl_command().args(["login", PROVIDER.name]), "").output();
}

impl Provider {
    /// Antigravity takes a conversation as one text, and gives its answer in one piece.
    pub fn is_one_shot(&self) -> bool {
        self.name == PROVIDER.name
    }
}
