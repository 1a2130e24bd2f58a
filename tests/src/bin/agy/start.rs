//! The flags, settings and agent of a headless run.

use std::fs;

use serde_json::{Value, json};

use crate::{Outcome, account};

const HEADLESS: [&str; 6] =
    ["--output-format", "stream-json", "--input-format", "stream-json", "--disable-slash-commands", "-p="];
const DEFAULT_TOOLS: [&str; 5] = ["finish", "generate_image", "invoke_subagent", "run_command", "search_web"];
/// Without any one of these, an agent is not free of the default tools.
const BARE_AGENT: [&str; 6] = [
    "mainAgent: true",
    "subagent: false",
    "inheritMcp: false",
    "inheritCustomizations: false",
    "excludeDefaultComponents: true",
    "commandExecutionPolicy: \"off\"",
];

#[derive(Default)]
pub struct Start {
    pub token: &'static str,
    pub model: String,
    pub agent: Option<String>,
    pub system: String,
    pub tools: Vec<String>,
    pub schema: Option<Value>,
    pub permission_mode: Value,
}

impl Start {
    pub fn read(args: &[&str]) -> Outcome<Self> {
        let flags = args.strip_prefix(&HEADLESS).ok_or("not the flags of a headless run")?;
        let (token, tools) = (account::token()?, DEFAULT_TOOLS.map(String::from).into());
        let (model, permission_mode) = (account::MODELS[0].into(), permission_mode()?);
        let mut start = Self { token, model, tools, permission_mode, ..Self::default() };
        for flag in flags.chunks(2) {
            match *flag {
                ["--model", id] if account::MODELS.contains(&id) => start.model = id.into(),
                ["--model", id] => return Err(format!("invalid model selection (--model {id:?} --effort \"\")").into()),
                ["--agent", name] => start.load_agent(name)?,
                ["--json-schema", path] => start.schema = Some(serde_json::from_slice(&fs::read(path)?)?),
                _ => return Err(format!("flag provided but not defined: {flag:?}").into()),
            }
        }
        let can_finish = start.tools.iter().any(|tool| tool == "finish");
        if start.schema.as_ref().is_some_and(|schema| schema["type"] != "object" || !can_finish) {
            return Err("a schema must be of an object, and needs the finish tool".into());
        }
        Ok(start)
    }

    fn load_agent(&mut self, name: &str) -> Outcome {
        let file = fs::read_to_string(account::state(&format!("config/agents/{name}.md")))?;
        let (front, body) =
            file.strip_prefix("---\n").and_then(|rest| rest.split_once("\n---\n")).ok_or("no front matter")?;
        let field = |lead: &str| front.lines().find_map(|line| line.strip_prefix(lead)).ok_or(format!("no {lead}"));
        if field("name: ")? != name || field("description: ")?.is_empty() {
            return Err("the agent is not named and described".into());
        }
        if BARE_AGENT.iter().all(|wanted| front.lines().any(|line| line == *wanted)) {
            self.tools.clear();
        }
        self.tools
            .extend(field("tools: ")?.split(['[', ']', ',', ' ']).filter(|tool| !tool.is_empty()).map(Into::into));
        (self.agent, self.system) = (Some(name.into()), body.into());
        Ok(())
    }
}

fn permission_mode() -> Outcome<Value> {
    let settings: Value = serde_json::from_slice(&fs::read(account::state("antigravity-cli/settings.json"))?)?;
    let denied = ["read_file", "write_file", "command", "read_url", "execute_url", "mcp"].map(|it| format!("{it}(*)"));
    let wanted = json!({
        "toolPermission": settings["toolPermission"], "enableTerminalSandbox": true, "allowNonWorkspaceAccess": false,
        "useG1Credits": false, "enableTelemetry": false, "permissions": {"deny": denied},
    });
    if settings != wanted {
        return Err(format!("unexpected settings: {settings}").into());
    }
    Ok(settings["toolPermission"].clone())
}
