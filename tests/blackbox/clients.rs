//! Client libraries, unchanged and through their own helpers. Each is one process, because they are slow to load.

use capitoline_tests::harness::providers::{claude, codex};

use crate::common::*;

const SCRIPTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/clients");

/// The script streams, runs a tool loop, gets a structured answer and meets two failures, on each model.
fn drive(program: &str, script: &str, client: &str) {
    let providers = [&claude::PROVIDER, &codex::PROVIDER];
    let gateway = providers.iter().fold(Site::bare(), |site, provider| (provider.install)(site)).up();
    let mut command = gateway.command(paths::tool(program));
    command.arg(format!("{SCRIPTS}/{script}")).arg(client).args(providers.map(|provider| provider.model));
    command.env("OPENAI_BASE_URL", format!("{}/v1", gateway.owner.url));
    command.env("OPENAI_API_KEY", gateway.owner.key.as_ref().unwrap());
    command.env("NODE_PATH", paths::tool("node/node_modules")).env("PYTHONDONTWRITEBYTECODE", "1");
    // Otherwise LiteLLM fetches its table of prices.
    run(command.env("LITELLM_LOCAL_MODEL_COST_MAP", "True"), "").output();
    for provider in providers {
        let requests = gateway.vendor.requests();
        let turns =
            requests.iter().filter(|it| it.prompt.model.contains(provider.cli_model)).flat_map(|it| &it.prompt.turns);
        let results: Vec<_> = turns.flat_map(|turn| &turn.tool_results).collect();
        assert_eq!(results, ["sunny in Roma", "sunny in Ostia"], "{}", provider.name);
    }
}

fn python(venv: &str, client: &str) {
    drive(&format!("{venv}/bin/python"), "chat.py", client);
}

fn node(client: &str) {
    drive("node/node_modules/.bin/node", "chat.cjs", client);
}

#[test]
fn openai_for_python_works() {
    python("python", "openai");
}

#[test]
fn langchain_works() {
    python("frameworks", "langchain");
}

#[test]
fn langchain_works_through_responses() {
    python("frameworks", "langchain-responses");
}

#[test]
fn litellm_works() {
    python("frameworks", "litellm");
}

#[test]
fn openai_for_node_works() {
    node("openai");
}

#[test]
fn the_vercel_ai_sdk_works_through_chat() {
    node("vercel-chat");
}

#[test]
fn the_vercel_ai_sdk_works_through_its_default_responses() {
    node("vercel");
}
