//! What the two daemons add to a whole call: an `api` provider, beside the same call made to the stand-in directly.

use std::time::Duration;

use capitoline_tests::harness::providers::api::PROVIDER;
use capitoline_tests::harness::{Client, Gateway, Site, chat, merged};
use serde_json::{Value, json};

use crate::race::{print_table, race};
use crate::wire::Wire;

pub const CHAT: &str = "/v1/chat/completions";
pub const STAND_IN_CHAT: &str = "/compatible/v1/chat/completions";

/// Long enough for the usage row of the call before to be written.
const SETTLE: Duration = Duration::from_micros(300);

pub fn run() {
    let gateway = Site::with(&PROVIDER).up();
    let text = |words: usize| (0..words).map(|n| format!("w{n} ")).collect::<String>();
    let turn = |n: usize| json!({"role": if n.is_multiple_of(2) { "user" } else { "assistant" }, "content": text(100)});
    measure(&gateway, "\"hi\"", 5000, &chat(PROVIDER.model, "hi"));
    measure(&gateway, "an answer of 2,000 words", 200, &chat(PROVIDER.model, &format!("[[say:{}ok]]", text(1999))));
    dialects(&gateway);
    for (turns, rounds) in [(101, 300), (1001, 50)] {
        let messages: Value = (0..turns).map(turn).collect();
        measure(
            &gateway,
            &format!("{turns} turns of 100 words"),
            rounds,
            &json!({"model": PROVIDER.model, "messages": messages}),
        );
    }
}

fn dialects(gateway: &Gateway) {
    let wire = |path, body: Value| Wire::new(&gateway.owner, path, Some(&body));
    let mut plain = wire(CHAT, chat(PROVIDER.model, "hi"));
    let mut messages = wire("/v1/messages", merged(chat(PROVIDER.model, "hi"), json!({"max_tokens": 100})));
    let [mut stored, mut unstored] = [true, false]
        .map(|store| wire("/v1/responses", json!({"model": PROVIDER.model, "input": "hi", "store": store})));
    let ok = "\"ok\"";
    let [plain, messages, stored, unstored] = race(
        1000,
        SETTLE,
        [&mut || plain.time(ok), &mut || messages.time(ok), &mut || stored.time(ok), &mut || unstored.time(ok)],
    );
    println!("\"hi\" in each dialect, 1000 rounds");
    print_table(&[
        ("plain chat", &plain),
        ("Messages, beyond that", &messages.minus(&plain)),
        ("Responses, beyond that", &stored.minus(&plain)),
        ("Responses with store: false", &unstored.minus(&plain)),
    ]);
}

pub fn streamed(body: &Value) -> Value {
    merged(body.clone(), json!({"stream": true}))
}

fn measure(gateway: &Gateway, what: &str, rounds: usize, body: &Value) {
    let mut direct = Wire::new(&Client::new(&gateway.vendor.url()), STAND_IN_CHAT, Some(&streamed(body)));
    let mut plain = Wire::new(&gateway.owner, CHAT, Some(body));
    let mut stream = Wire::new(&gateway.owner, CHAT, Some(&streamed(body)));
    let [direct, plain, stream] = race(
        rounds,
        SETTLE,
        [&mut || direct.time("[DONE]"), &mut || plain.time("ok\""), &mut || stream.time("[DONE]")],
    );
    println!("{what}, {rounds} rounds");
    print_table(&[
        ("the stand-in, directly", &direct),
        ("added to a plain call", &plain.minus(&direct)),
        ("added to a streamed call", &stream.minus(&direct)),
    ]);
}
