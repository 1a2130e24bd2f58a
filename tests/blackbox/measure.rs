//! `capctl measure`, and the ladders and questions that the manual offers for it.

use capitoline_tests::standin::{Prompt, Rule};
use serde_json::json;

use crate::common::council::*;
use crate::common::*;

const STARTER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/model-written-questions.jsonl");
const MANUAL: &str = include_str!("../../docs/measure-a-model.md");

fn two_seats() -> Gateway {
    let seats = json!([{"family": "a", "chain": ["local-one"]}, {"family": "b", "chain": ["local-two"]}]);
    let panel = json!({"seats": seats, "judge": {"chain": ["local-llama"]}});
    let site = Site::with(&providers::api::PROVIDER).configure(json!({"council": {"panel": panel}}));
    site.vendor.list_models(&["one", "two"]);
    site.up()
}

#[test]
fn a_council_is_scored_beside_each_member_alone_at_no_extra_call() {
    let gateway = two_seats();
    gateway.write("q.jsonl", "{\"question\": \"2+2?\", \"answer\": 4}\n{\"question\": \"2+3?\", \"answer\": \"5\"}\n");
    gateway.vendor.script(Rule::new("[[say:ANSWER: 4]]"));
    gateway.vendor.script(Rule::new("[[say:ANSWER: 9]]").for_model("two"));
    gateway.vendor.script(Rule::new("[[say:ANSWER: 5]]").for_model("llama").for_text("2+3?"));
    let report = gateway.capctl(&["measure", "q.jsonl", "-m", "panel", "-m", "local-two", "--json"]).json();
    let (scores, members) = (&report["models"], &report["models"][0]["members"]);
    assert_eq!(json!([column(scores, "correct"), column(scores, "calls")]), json!([[2, 0], [10, 2]]));
    assert_eq!(
        json!([column(members, "model"), column(members, "correct")]),
        json!([["local-one", "local-two"], [1, 0]])
    );
    assert_eq!((&members[1]["tokens"], gateway.vendor.requests().len()), (&scores[1]["tokens"], 12));
    let table = gateway.capctl(&["measure", "q.jsonl", "-m", "panel"]).output();
    assert!(table.lines().any(|line| line.contains("local-one alone") && line.contains("1/2")), "{table}");
}

#[test]
fn questions_may_come_in_one_list() {
    let gateway = two_seats();
    gateway.write("q.json", r#"[{"question": "2+2?", "answer": 4}, {"question": "2+3?", "answer": 5}]"#);
    gateway.vendor.script(Rule::new("[[say:ANSWER: 4]]"));
    let report = gateway.capctl(&["measure", "q.json", "-m", "local-one", "--json"]).json();
    assert_eq!((&report["questions"], &report["models"][0]["correct"]), (&json!(2), &json!(1)));
}

#[test]
fn a_failed_request_is_counted_and_the_rest_go_on() {
    let gateway = two_seats();
    gateway.vendor.script(Rule::new("[[fail:context]]").for_text("Levenshtein"));
    let finished = gateway.capctl(&["measure", STARTER, "-m", "local-one"]);
    assert!(finished.stdout.contains("0/30") && gateway.vendor.requests().len() == 30, "{finished:#?}");
    assert!(!finished.status.success() && finished.stderr.contains("1 of the requests failed"), "{finished:#?}");
}

#[test]
fn every_failure_of_a_member_is_counted_and_every_seat_has_a_row() {
    let chains: &[&[&str]] = &[&["local-haiku", "local-best"], &["local-fair"], &["local-nonesuch"]];
    let gateway = crate::council_losses::panel(chains, &["local-judge"], json!({"ranking": false})).up();
    let line = |question| json!({"question": question, "answer": 4}).to_string();
    gateway.write("q.jsonl", &["All fail?", "One fails?", "None fails?"].map(line).join("\n"));
    gateway.vendor.script(Rule::new("[[fail:context]]").for_text("All fail?"));
    gateway.vendor.script(Rule::new("[[fail:context]]").for_text("One fails?").for_model("haiku"));
    let printed = gateway.capctl(&["measure", "q.jsonl", "-m", "panel", "--json"]).stdout;
    let report: serde_json::Value = serde_json::from_str(&printed).unwrap();
    assert_eq!(
        json!(["model", "asked", "failed"].map(|field| column(&report["models"][0]["members"], field))),
        json!([["local-haiku", "local-best", "local-fair", "no model"], [3, 2, 3, 3], [2, 1, 1, 3]])
    );
}

#[test]
fn a_mistake_in_the_file_or_a_name_costs_nothing() {
    let gateway = two_seats();
    gateway.write("q.jsonl", "{\"question\": \"2+2?\", \"answer\": 4}\n{\"question\": \"2+3?\"}\n");
    gateway.capctl(&["measure", "q.jsonl", "-m", "panel"]).assert_complains(&["q.jsonl", "line 2", "answer"]);
    for (text, cause) in [
        (r#"{"question": " ", "answer": 4}"#, "question 1: `question` is blank"),
        ("[]", "no question"),
        ("```json\n[]\n```", "Markdown fence"),
    ] {
        gateway.write("q.jsonl", text);
        gateway.capctl(&["measure", "q.jsonl", "-m", "panel"]).assert_complains(&[cause]);
    }
    gateway.capctl(&["measure", STARTER, "-m", "panel,local-on"]).assert_complains(&["local-one"]);
    assert!(gateway.vendor.requests().is_empty());
}

#[test]
fn each_of_the_manuals_ladders_seats_three_rungs_and_a_judge() {
    let ladders = MANUAL.split("```yaml\n").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
    let site = site_with_roster();
    site.write("ladders.yaml", ladders);
    let councils = site.capctl(&["config", "check", "ladders.yaml", "--json"]).json()["council"].take();
    let gateway = site.configure(json!({"council": councils})).up();
    for ladder in ["capitoline-claude", "capitoline-openai", "capitoline-gemini"] {
        let record = record(&gateway.owner.chat(&chat(ladder, "Why?")));
        assert!(record["calls"] == 4 && record["lost"] == json!([]) && record["note"].is_null(), "{record:#}");
    }
    let flash = prompts(&gateway, |prompt: &Prompt| prompt.model.contains("flash"));
    let rungs: std::collections::BTreeSet<_> = flash.iter().map(|it| (&it.prompt.model, &it.prompt.effort)).collect();
    assert_eq!(rungs.len(), 3, "{rungs:?}");
}
