//! The time to the first word for an agent's request: many tools and a long history.

use capitoline_proto::{Part, Prompt, Role, Tool, Turn};
use capitoline_tests::harness::Provider;
use capitoline_tests::harness::providers::{claude, codex};
use serde_json::{Value, json};

use crate::direct::{Ahead, Direct, Opening};
use crate::first_token::first_token;
use crate::race::{Pace, is_wanted};
use crate::tables::Comparison;

const TOOLS: usize = 28;
/// Of history, before the question.
const TURNS: usize = 100;

pub fn run() {
    let table = Comparison::against(&format!("the CLI started ahead, with no sandbox: {TOOLS} tools, {TURNS} turns"));
    for provider in [&claude::PROVIDER, &codex::PROVIDER].into_iter().filter(|provider| is_wanted(provider.model)) {
        [Opening::New, Opening::Repeated].into_iter().for_each(|opening| measure(&table, provider, opening));
    }
}

fn measure(table: &Comparison, provider: &Provider, opening: Opening) {
    let gateway = opening.gateway(provider);
    let (request, prompt) = workload(provider.model);
    let direct = Direct::new(&gateway, provider, prompt);
    let mut floor = Ahead::new(&direct, opening);
    let pace = Pace::within(15, direct.start_up() * 3);
    let label = format!("{}, opening: {opening:?}", provider.model);
    table.row(&label, pace, &mut || first_token(&gateway.owner, &request), &mut || floor.time());
    for sent in gateway.vendor.requests() {
        assert_eq!((sent.prompt.tools.len(), sent.prompt.turns.len()), (TOOLS, TURNS + 1));
    }
}

/// The same call as a chat request and as the runner's prompt. The tools are about as large as Open WebUI's.
fn workload(model: &str) -> (Value, Prompt) {
    let (mut prompt, mut tools, mut messages) = (Prompt::default(), Vec::new(), Vec::new());
    let words = |count| "some plain words ".repeat(count);
    let field = json!({"type": "string", "description": words(5)});
    let schema = json!({"type": "object", "properties": {"a": field, "b": field, "c": field}, "required": ["a"]});
    for name in (0..TOOLS).map(|n| format!("tool_{n}")) {
        tools.push(
            json!({"type": "function", "function": {"name": name, "description": words(14), "parameters": schema}}),
        );
        prompt.tools.push(Tool { name, description: words(14), parameters: schema.to_string(), strict: false });
    }
    for role in [Role::User, Role::Assistant].into_iter().cycle().take(TURNS + 1) {
        messages.push(json!({"role": role, "content": words(20)}));
        prompt.turns.push(Turn { role, parts: vec![Part::Text(words(20))] });
    }
    (json!({"model": model, "messages": messages, "tools": tools}), prompt)
}
