//! Councils and each mode of consultation, through each interface that has them, with no time spent in the models.

use capitoline_tests::harness::console::Visitor;
use capitoline_tests::harness::{Gateway, consult};
use capitoline_tests::standin::Rule;
use serde_json::{Value, json};

use crate::program::Program;
use crate::question::Interface::{Chat, Messages, Responses};
use crate::question::{DONE, Question, words};
use crate::race::{Pace, Timer, is_wanted, timed};
use crate::tables::Comparison;
use crate::wire::Wire;

/// Each with its number of calls.
const MODES: [(&str, usize); 5] = [("fanout", 2), ("synthesis", 3), ("debate", 4), ("verify", 2), ("council", 9)];
const COUNCIL: &str = "capitoline";
const CLAIM: &str = "It holds.";

pub fn run() {
    let gateway = consult::site().up();
    let verdicts = json!({"verdicts": [{"id": "c1", "verdict": "upheld", "confidence": "high", "reason": words(20)}]});
    gateway.vendor.script(Rule::new(&format!("[[say:{}]]", words(50))));
    gateway.vendor.script(Rule::new(&format!("[[say:{verdicts}]]")).for_text("# Your verdicts"));
    let table =
        Comparison::against("as many calls with the question, sent to the stand-in directly, one after another");
    for size in [1, 20_000] {
        let question = Question::of(words(size));
        for (mode, calls) in MODES {
            let as_a_model = (mode == "council").then(|| as_a_model(&gateway, &question));
            for (how, mut ask) in
                as_a_job(&gateway, mode, &question.prompt).into_iter().chain(as_a_model.into_iter().flatten())
            {
                let label = format!("{how}: {mode}, {size} words");
                if !is_wanted(&label) {
                    continue;
                }
                let mut direct = question.directly(&gateway.vendor);
                let mut counted = || {
                    let took = ask();
                    assert_eq!(gateway.vendor.requests().len(), calls, "{label}");
                    gateway.vendor.forget_requests();
                    took
                };
                table.row(&label, Pace::BRISK, &mut counted, &mut || {
                    (0..calls).map(|_| direct.call(&gateway.vendor)).sum()
                });
            }
        }
    }
}

fn as_a_job(gateway: &Gateway, mode: &'static str, prompt: &str) -> Vec<(String, Timer)> {
    let (claims, file) = ((mode == "verify").then_some([CLAIM]), gateway.write("claims", CLAIM));
    let body = json!({"mode": mode, "prompt": prompt, "claims": claims, "wait": true});
    let args = if claims.is_some() {
        vec!["consult", "--claims", file.to_str().unwrap(), "-"]
    } else {
        vec!["consult", "--mode", mode]
    };
    vec![
        ("waited consultation".into(), Wire::post(&gateway.owner, "/v1/consult", &body).expecting(DONE).timer()),
        ("MCP consult".into(), Wire::tool(&gateway.owner, "consult", &body).expecting(DONE).timer()),
        ("capctl consult".into(), Program::capctl(gateway, &args).reading(prompt).timer()),
        ("console, then a WebSocket".into(), in_the_console(gateway, mode, prompt.into())),
    ]
}

fn in_the_console(gateway: &Gateway, mode: &'static str, prompt: String) -> Timer {
    let (visitor, client) = (Visitor::signed_in(&gateway.owner), gateway.owner.clone());
    Box::new(move || {
        let (last, took) = timed(|| -> Value {
            let reply = visitor.post("/ui/ask", &[("mode", mode), ("prompt", &prompt), ("claims", CLAIM)]);
            let job = reply.header("location").replacen("/ui", "/v1", 1);
            client.subscribe(&format!("{job}/stream")).unwrap().find(|event| event["result"].is_object()).unwrap()
        });
        assert_eq!(last["job"]["state"], "done");
        took
    })
}

fn as_a_model(gateway: &Gateway, question: &Question) -> Vec<(String, Timer)> {
    let dialects =
        [Chat, Responses, Messages].map(|it| (it.to_string(), question.through(it, &gateway.owner, COUNCIL).timer()));
    let tool = Wire::tool(&gateway.owner, "ask_council", &json!({"question": question.prompt}));
    let program = Program::capctl(gateway, &["ask", COUNCIL]).reading(&question.prompt);
    dialects
        .into_iter()
        .chain([("MCP ask_council".into(), tool.timer()), ("capctl ask".into(), program.timer())])
        .collect()
}
