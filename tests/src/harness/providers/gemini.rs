//! The real Gemini CLI.

use std::env;
use std::os::unix::fs::symlink;

use serde_json::json;

use crate::harness::{Provider, Site, paths, run};

const MODEL: &str = "gemini-3.8-flash";

pub const PROVIDER: Provider = Provider { name: "gemini", model: MODEL, cli_model: MODEL, install };

pub const KEY: &str = "made-up-gemini-key-for-tests";

fn install(site: Site) -> Site {
    let site = signed_out(site);
    sign_in(&site);
    site
}

/// The CLI is a script, so Node goes on the site's `PATH`.
pub fn signed_out(site: Site) -> Site {
    let path = env::var_os("PATH").unwrap();
    let node = env::split_paths(&path).map(|dir| dir.join("node")).find(|node| node.exists());
    let link = site.path("bin/node");
    if !link.exists() {
        symlink(node.expect("Node.js is needed"), link).unwrap();
    }
    // The shared tests expect a spare before the first call.
    site.with_cli("gemini", &paths::tool("npm/node_modules/.bin/gemini"))
        .configure_provider("gemini", json!({"spares_for_s": null}))
}

pub fn sign_in(site: &Site) {
    run(site.capctl_command().args(["login", "gemini"]), &format!("{KEY}\n")).output();
}
