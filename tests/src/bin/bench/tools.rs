//! The time to the first word for an agent's request: many tools and a long history.

use capitoline_proto::{Part, Prompt, Role, Tool, Turn};
use capitoline_tests::harness::providers::{claude, codex};
use capitoline_tests::harness::{Provider, Site};
use serde_json::{Value, json};

use crate::direct::Direct;
use crate::first_token::{ask_ahead, first_token, timed};
use crate::race::{print_table, race};

const ROUNDS: usize = 20;
const TOOLS: usize = 28;
/// Of history, before the question.
const TURNS: usize = 100;

pub fn run() {
    for provider in [&claude::PROVIDER, &codex::PROVIDER] {
        measure(provider);
    }
}

fn measure(provider: &Provider) {
    let gateway = Site::with(provider).up();
    let (request, prompt) = workload(provider.model);
    let direct = Direct::new(&gateway, provider, prompt);
    let (mut spare, start_up) = timed(|| direct.start());
    let mut through_gateway = || first_token(&gateway.owner, &request);
    let mut floor = || ask_ahead(&mut spare, &direct);
    let [through_gateway, floor] = race(ROUNDS, start_up * 3, [&mut through_gateway, &mut floor]);
    for sent in gateway.vendor.requests() {
        assert_eq!((sent.prompt.tools.len(), sent.prompt.turns.len()), (TOOLS, TURNS + 1));
    }

    let (model, size) = (provider.model, request.to_string().len());
    println!("{model}, {TOOLS} tools and {TURNS} turns in {size} bytes, {ROUNDS} rounds in shuffled order");
    print_table(&[
        ("through the gateway", &through_gateway),
        ("floor: the CLI started ahead, no sandbox", &floor),
        ("gateway minus floor, round by round", &through_gateway.minus(&floor)),
    ]);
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
