//! The spare that is given a repeated opening ahead of its call.

use capitoline_tests::harness::providers::claude;
use serde_json::{Value, json};

use crate::{common::*, tools::function};

on_providers!([claude, codex]: a_primed_spare_serves_only_the_opening_that_it_was_given);

fn asking(model: &str, system: &str, tool: &str, question: &str) -> Value {
    let messages = [json!({"role": "system", "content": system}), json!({"role": "user", "content": question})];
    json!({"model": model, "messages": messages, "tools": [function(tool, json!({"type": "object"}))]})
}

/// The keepers, once that many spares wait and nothing else runs.
fn spares(gateway: &Gateway, provider: &Provider, count: usize) -> Vec<Process> {
    gateway.wait_for_provider(provider.name, "spares", count);
    let runner = gateway.daemon("capitoline-runner");
    wait_for("only the spares to run", || Some(runner.children()).filter(|keepers| keepers.len() == count))
}

fn a_primed_spare_serves_only_the_opening_that_it_was_given(provider: &Provider) {
    let gateway = Site::with(provider).up();
    let ask = |system: &str, tool: &str, question: &str| {
        assert_eq!(gateway.owner.chat(&asking(provider.model, system, tool, question)).answer(), "ok");
        let request = gateway.vendor.requests().pop().unwrap();
        let sent = &request.prompt;
        assert_eq!(sent.system.iter().filter(|text| text.starts_with("Be ")).collect::<Vec<_>>(), [system]);
        assert_eq!(sent.tools, [tool]);
        assert_eq!(sent.turns.iter().map(|turn| &turn.text).collect::<Vec<_>>(), [question]);
    };
    ask("Be brief.", "clock", "one");
    ask("Be brief.", "clock", "two");
    let before = spares(&gateway, provider, 2);
    assert_eq!(gateway.vendor.requests().len(), 2, "priming asks the model nothing");

    ask("Be kind.", "clock", "three");
    ask("Be brief.", "weather", "four");
    let survivors = || before.iter().filter(|keeper| keeper.is_alive()).count();
    wait_until("the plain spare to have served", || survivors() == 1);
    ask("Be brief.", "clock", "five");
    wait_until("the primed spare to have served", || survivors() == 0);
}

#[test]
fn a_primed_spare_is_let_go_when_its_calls_stop() {
    let gateway = site().configure_provider(PROVIDER_ID, json!({"primed_for_s": 10})).up();
    (0..2).for_each(|_| assert_serves(&gateway.owner));
    spares(&gateway, &claude::PROVIDER, 2);
    spares(&gateway, &claude::PROVIDER, 1);
}
