//! `/mcp`, with the official SDKs and the official conformance suite.

use std::process::Command;

use base64::prelude::*;
use capitoline_tests::standin::{Prompt, Rule};
use serde_json::{Value, json};

use crate::common::*;

const CLIENTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/clients");

fn node(gateway: &Gateway) -> Command {
    let mut node = gateway.command(paths::tool("mcp/node_modules/.bin/node"));
    node.env("NODE_PATH", paths::tool("mcp/node_modules"));
    node
}

/// Has an SDK list the tools and call each, and returns the revision that it spoke.
fn use_every_tool(gateway: &Gateway, sdk: &mut Command) -> Value {
    let job_id = gateway.owner.submit(&json!({"prompt": "[[say:stored]]"}));
    let asked = json!([
        {"name": "list_models", "arguments": {}},
        {"name": "ask_model", "arguments": {"model": MODEL, "prompt": "[[say:Veni, vidi, vici.]]"}},
        {"name": "ask_council", "arguments": {"question": "Why?"}},
        {"name": "generate_image", "arguments": {"prompt": "a dot"}},
        {"name": "ask_model", "arguments": {"model": "nobody", "prompt": "hi"}},
        {"name": "consult", "arguments": {"prompt": "[[say:stored]]"}},
        {"name": "get_consultation", "arguments": {"job_id": job_id}},
    ]);
    gateway.vendor.script(Rule::new("[[say:the synthesis]]").for_text(Prompt::SYNTHESIS));
    sdk.env("MCP_URL", format!("{}/mcp", gateway.owner.url)).env("MCP_KEY", gateway.owner.key.as_ref().unwrap());
    let mut seen = run(sdk, &asked.to_string()).json();
    for tool in seen["tools"].as_array().unwrap() {
        assert!(asked.as_array().unwrap().iter().any(|call| call["name"] == tool["name"]), "never called: {tool}");
        assert!(tool["description"].as_str().unwrap().contains("Costs "), "{tool}");
        let shapeless = ["generate_image", "consult", "get_consultation"].iter().any(|name| tool["name"] == *name);
        assert_eq!(tool["outputSchema"].is_null(), shapeless, "{tool}");
    }
    let calls = seen["calls"].as_array().unwrap();
    assert!(calls.iter().all(|call| call["reports"][0]["message"] == "Started"), "{calls:#?}");
    let [listing, answer, verdict, image, failure, jobs @ ..]: [_; 7] = std::array::from_fn(|at| &calls[at]["result"]);
    assert_eq!(jobs.map(|job| &job["structuredContent"]["result"]["answers"][0]["text"]), ["stored"; 2]);

    let models = listing["structuredContent"]["models"].as_array().unwrap();
    let listed = |name: &str, kind: &str| models.iter().any(|it| it["name"] == name && it["kind"] == kind);
    assert!(listed(MODEL, "text") && listed("capitoline", "council") && listed("codex-image", "image"), "{listing:#}");

    let answered = &answer["structuredContent"];
    assert_eq!([&answer["content"][0]["text"], &answered["text"]], ["Veni, vidi, vici."; 2]);
    assert_eq!([&answered["model"], &answered["provider"]], [MODEL, PROVIDER_ID]);
    assert_eq!(answered["usage"]["completion_tokens"], 3);

    assert_eq!([&verdict["content"][0]["text"], &verdict["structuredContent"]["synthesis"]], ["the synthesis"; 2]);
    assert_eq!(verdict["structuredContent"]["council"]["calls"], 9);
    let reports = calls[2]["reports"].to_string();
    assert!(["answers: 4/4", "rankings: 4/4", "synthesis: "].iter().all(|step| reports.contains(step)), "{reports}");

    assert!(image["content"][0]["type"] == "image" && image["structuredContent"].is_null(), "{image:#}");
    let metadata: Value = serde_json::from_str(image["content"][1]["text"].as_str().unwrap()).unwrap();
    let bytes = BASE64_STANDARD.decode(image["content"][0]["data"].as_str().unwrap()).unwrap();
    assert_eq!(metadata["width"], image::load_from_memory(&bytes).unwrap().width());
    assert_eq!(metadata["mime"], image["content"][0]["mimeType"]);

    assert_eq!(failure["isError"], true);
    seen["revision"].take()
}

#[test]
fn the_python_sdk_uses_every_tool() {
    let gateway = council::site_with_roster().up();
    let mut python = gateway.command(paths::tool("python/bin/python"));
    assert_eq!(use_every_tool(&gateway, python.arg(format!("{CLIENTS}/mcp_sdk.py"))), "2026-07-28");
}

#[test]
fn the_typescript_sdk_uses_every_tool() {
    let gateway = council::site_with_roster().up();
    assert_eq!(use_every_tool(&gateway, node(&gateway).arg(format!("{CLIENTS}/mcp_sdk.cjs"))), "2025-11-25");
}

/// The other scenarios call tools that only a test server has. The suite sends no key.
#[test]
fn the_conformance_scenarios_pass() {
    let gateway = Site::bare().up_with(&["--open"]);
    let (suite, url) = (paths::tool("mcp/node_modules/.bin/conformance"), format!("{}/mcp", gateway.owner.url));
    for scenario in ["server-initialize", "ping", "tools-list", "dns-rebinding-protection"] {
        let report =
            run(node(&gateway).arg(&suite).args(["server", "--url", &url, "--scenario", scenario]), "").output();
        assert!(report.contains("SUCCESS") && report.contains(" 0 failed"), "{report}");
    }
}

#[test]
fn claude_code_registers_it_as_documented_and_asks_a_model() {
    let gateway = site().up();
    let claude = |args: &[&str]| {
        let (mut claude, vendor) = (gateway.command(providers::claude::binary()), gateway.vendor.url());
        claude.envs([("ANTHROPIC_BASE_URL", &*vendor), ("HTTPS_PROXY", &vendor), ("NO_PROXY", "127.0.0.1")]);
        claude.envs([("ANTHROPIC_API_KEY", "made-up"), ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")]);
        run(claude.env("MCP_TOOL_TIMEOUT", "1200000").args(args), "").output()
    };
    let url = format!("{}/mcp", gateway.owner.url);
    let header = format!("Authorization: Bearer {}", gateway.owner.key.as_ref().unwrap());
    claude(&["mcp", "add", "--scope", "user", "--transport", "http", "capitoline", &url, "--header", &header]);

    gateway.vendor.script(Rule::new("[[say:Alea iacta est.]]").for_model("haiku"));
    let (tool, arguments) = ("mcp__capitoline__ask_model", json!({"model": MODEL, "prompt": "Well?"}));
    claude(&["-p", &format!("[[call:{tool} {arguments}]]"), "--model", "sonnet", "--allowedTools", tool]);
    let requests = gateway.vendor.requests();
    let results: Vec<_> = requests.iter().flat_map(|it| &it.prompt.turns).flat_map(|turn| &turn.tool_results).collect();
    assert!(results.iter().any(|result| result.contains("Alea iacta est.")), "{results:#?}");
}
