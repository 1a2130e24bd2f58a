//! Each feature through each interface that has it, small and large, through an `api` provider.

use capitoline_tests::harness::providers::api::PROVIDER;
use capitoline_tests::harness::{Gateway, consult};
use serde_json::{Value, json};

use crate::program::Program;
use crate::question::Interface::{self, *};
use crate::question::{Question, picture, words};
use crate::race::{Pace, is_wanted};
use crate::store::roomy;
use crate::tables::Comparison;

const ALL: &[Interface] = &[Chat, Responses, Unstored, Messages, McpAsk, McpConsult, Consult];
const DIALECTS: &[Interface] = &[Chat, Responses, Messages];

/// Its name, with `#` for the size; its small and its large size; who offers it; and a question of a size.
type Feature = (&'static str, [usize; 2], &'static [Interface], fn(usize) -> Question);

const PLAIN: Feature = ("a prompt of # words", [1, 20_000], ALL, |count| Question::of(words(count)));
const LONG: Feature = ("an answer of # words", [200, 2000], ALL, Question::answered_in);
const FEATURES: &[Feature] = &[
    PLAIN,
    ("streamed, a prompt of # words", [1, 20_000], DIALECTS, |count| streamed(Question::of(words(count)))),
    LONG,
    ("streamed, an answer of # words", [200, 2000], DIALECTS, |count| streamed(Question::answered_in(count))),
    ("a schema of # fields", [3, 500], &[Chat, Responses, Messages, McpConsult, Consult], structured),
    ("an image # pixels square", [64, 1024], &[Chat, Responses, Messages, McpAsk], |side| Question {
        images: vec![picture(side as u32)],
        ..Question::of("hi")
    }),
    ("# tools", [1, 128], DIALECTS, |count| Question { tools: vec![schema(8); count], ..Question::of("hi") }),
    // Every word begins like every stop, and none ends like one.
    ("# stops, 60 words for each", [1, 32], &[Chat, Messages], |count| Question {
        stop: (0..count).map(|n| format!(" w0000{n}!")).collect(),
        ..Question::answered_in(60 * count)
    }),
];

pub fn run() {
    let gateway = roomy(consult::site()).up();
    let table = Comparison::against("the same question, sent to the stand-in directly");
    for feature @ (_, _, interfaces, _) in FEATURES {
        for (what, question) in questions(feature) {
            for &interface in *interfaces {
                compare(&table, &gateway, &format!("{interface}: {what}"), interface, &question);
            }
        }
    }
    let table = Comparison::against("a program that does nothing");
    for (what, question) in [PLAIN, LONG].iter().flat_map(questions) {
        let mut ask = Program::capctl(&gateway, &["ask", PROVIDER.model]).reading(&question.prompt);
        let mut idle = Program::idle(&gateway);
        table.row(&format!("capctl ask: {what}"), Pace::BRISK, &mut || ask.time(), &mut || idle.time());
    }
}

fn questions(&(name, sizes, _, question): &Feature) -> [(String, Question); 2] {
    sizes.map(|size| (name.replace('#', &size.to_string()), question(size)))
}

fn compare(table: &Comparison, gateway: &Gateway, label: &str, interface: Interface, question: &Question) {
    if !is_wanted(label) {
        return;
    }
    let mut through = question.through(interface, &gateway.owner, PROVIDER.model);
    let mut direct = question.directly(&gateway.vendor);
    through.time();
    question.assert_arrived(gateway);
    table.row(label, Pace::BRISK, &mut || through.call(&gateway.vendor), &mut || direct.call(&gateway.vendor));
}

fn streamed(question: Question) -> Question {
    Question { stream: true, ..question }
}

fn structured(fields: usize) -> Question {
    let answer: Value = (0..fields).map(|n| (format!("field_{n}"), "a value")).collect();
    Question { schema: Some(schema(fields)), ..Question::of(format!("[[say:{answer}]]")) }
}

fn schema(fields: usize) -> Value {
    let names: Vec<_> = (0..fields).map(|n| format!("field_{n}")).collect();
    let field = json!({"type": "string", "description": words(5)});
    let properties: Value = names.iter().map(|name| (name, field.clone())).collect();
    json!({"type": "object", "properties": properties, "required": names, "additionalProperties": false})
}
