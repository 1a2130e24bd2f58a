//! An OpenAI-compatible server: the stand-in itself.

use serde_json::json;

use crate::harness::{Provider, Site};

pub const PROVIDER: Provider = Provider { name: "local", model: "local-llama", cli_model: "llama3.3", install };

pub const KEY: &str = "made-up-api-key";

fn install(site: Site) -> Site {
    let settings = json!({
        "kind": "api", "base_url": format!("{}/compatible/v1", site.vendor.url()),
        "api_key_file": site.write("api.key", &format!("{KEY}\n")),
        "models": {"local-llama": {"cli_model": PROVIDER.cli_model}},
    });
    site.configure_provider(PROVIDER.name, settings)
}
