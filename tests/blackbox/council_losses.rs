//! However a seat, a ballot or the judge is lost, the best answer already paid for comes back, with the reason.
//!
//! Claude Code takes the blow. The other seats are API servers, which start no process.

use capitoline_tests::standin::{Prompt, QUOTA_RESET_S, Rule};
use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::common::council::*;
use crate::common::*;

#[derive(Clone, Copy)]
enum Blow {
    Scripted(&'static str),
    Crash,
    Timeout,
}

impl Blow {
    /// A timeout needs a short limit, which a CLI that starts on a busy machine could pass by chance.
    fn victim(self) -> &'static str {
        if let Self::Timeout = self { "local-haiku" } else { MODEL }
    }

    fn with_a_seat(self) -> Site {
        panel(&[&["local-fair"], &[self.victim()], &["local-best"]], &["local-judge"], json!({}))
    }
}

macro_rules! for_each_blow {
    ($($name:ident: $blow:expr => $code:literal,)+) => {
        $(mod $name {
            use super::Blow::*;

            #[test]
            fn loses_a_seat() {
                super::loses_a_seat($blow, $code);
            }

            #[test]
            fn loses_a_ballot() {
                super::loses_a_ballot($blow, $code);
            }

            #[test]
            fn loses_the_judge() {
                super::loses_the_judge($blow, $code);
            }
        })+
    };
}

for_each_blow! {
    quota: Scripted("[[fail:quota]]") => "rate_limited",
    sign_out: Scripted("[[fail:auth]]") => "auth_expired",
    garbage: Scripted("[[say: ]][[ballot: ]]") => "bad_output",
    refusal: Scripted("[[fail:refusal]]") => "vendor_rejected",
    crash: Crash => "cli_crashed",
    timeout: Timeout => "timeout",
}

/// The council `panel`, with a seat for each chain. Ballots rank `local-best` first.
pub fn panel(chains: &[&[&str]], judges: &[&str], settings: Value) -> Site {
    let site = (providers::api::PROVIDER.install)(site()).configure_provider(PROVIDER_ID, json!({"spares": 0}));
    site.vendor.list_models(&["best", "fair", "haiku", "judge"]);
    for (model, answer) in [("best", "1 best"), ("fair", "2 fair"), ("haiku", "3 poor"), ("judge", "the synthesis")] {
        site.vendor.script(Rule::new(&format!("[[say:{answer}]]")).for_model(model));
    }
    let seats: Value = chains.iter().map(|chain| json!({"family": chain[0], "chain": chain})).collect();
    site.configure(json!({"council": {"panel": merged(json!({"seats": seats, "judge": {"chain": judges}}), settings)}}))
}

pub const SERVERS: &[&[&str]] = &[&["local-fair"], &["local-llama"], &["local-best"]];

/// Asks the panel, and deals the blow to its victim's call whose prompt holds `stage`.
fn strike(site: Site, blow: Blow, stage: &str) -> Reply {
    let directives = if let Blow::Scripted(directives) = blow { directives } else { "[[hold:0]]" };
    site.vendor.script(Rule::new(directives).for_model("haiku").for_text(stage));
    let limit = if let Blow::Timeout = blow { 5 } else { 300 };
    let gateway = site.configure(json!({"council": {"panel": {"stage_timeout_s": limit}}})).up();
    std::thread::scope(|scope| {
        let reply = scope.spawn(|| gateway.owner.chat(&chat("panel", "Why?")));
        if let Blow::Crash = blow {
            let struck = |prompt: &Prompt| prompt.model.contains("haiku") && prompt.mentions(stage);
            wait_until("the call", || gateway.vendor.requests().iter().any(|request| struck(&request.prompt)));
            let cli = gateway.daemon("capitoline-runner").children().into_iter().find_map(|it| it.children().pop());
            cli.expect("no CLI is running").signal(Signal::SIGKILL);
        }
        reply.join().unwrap()
    })
}

#[track_caller]
fn assert_says(text: &Value, part: &str) {
    assert!(text.as_str().is_some_and(|text| text.contains(part)), "expected {part} in {text}");
}

fn loses_a_seat(blow: Blow, code: &str) {
    let reply = strike(blow.with_a_seat(), blow, "Why?");
    let record = record(&reply);
    assert_eq!((reply.answer().as_str(), &record["lost"][0]["model"]), ("the synthesis", &json!(blow.victim())));
    assert_says(&record["lost"][0]["reason"], code);
    assert_eq!(column(&record["aggregate"], "averageRank"), [1.0, 1.0], "two answers tie");
}

fn loses_a_ballot(blow: Blow, code: &str) {
    let reply = strike(blow.with_a_seat(), blow, Prompt::BALLOT);
    let record = record(&reply);
    assert_eq!((reply.answer().as_str(), &record["abstained"][0]["by"]), ("the synthesis", &json!(blow.victim())));
    assert_says(&record["abstained"][0]["reason"], code);
    assert_eq!((column(&record["rankings"], "by").len(), column(&record["members"], "answer").len()), (2, 3));
}

fn loses_the_judge(blow: Blow, code: &str) {
    let reply = strike(panel(SERVERS, &[blow.victim()], json!({})), blow, Prompt::SYNTHESIS);
    let record = record(&reply);
    assert_eq!((reply.answer().as_str(), &record["judge"]["model"]), ("1 best", &Value::Null));
    assert_says(&record["note"], code);
}

#[test]
fn a_reply_that_is_no_ballot_is_an_abstention() {
    let gateway = panel(SERVERS, &["local-judge"], json!({})).up();
    let reply = gateway.owner.chat(&chat("panel", "[[ballot:They are all good.]]"));
    let record = record(&reply);
    assert_eq!(column(&record["abstained"], "reason"), ["its reply holds no JSON"; 3]);
    assert_eq!((reply.answer().as_str(), &record["aggregate"]), ("the synthesis", &json!([])));
    assert_says(&record["note"], "unranked");
}

#[test]
fn a_seat_and_the_judge_step_down_their_chains_and_failed_calls_count() {
    let chains: &[&[&str]] = &[&["claude-nonesuch", MODEL, "local-best"], &["local-fair"]];
    let gateway = panel(chains, &[MODEL, "local-judge"], json!({"ranking": false})).up();
    gateway.vendor.script(Rule::new("[[fail:context]]").for_model("haiku"));
    let seen = gateway.owner.stream(&chat("panel", "Why?")).finish();
    let record = &seen.finishing_chunk()["capitoline"]["council"];
    let failed = format!("{MODEL} (context_length_exceeded)");
    assert_eq!(record["members"][0]["fellBackFrom"], json!(["claude-nonesuch (unknown_model)", failed]));
    assert_eq!(record["judge"], json!({"model": "local-judge", "blind": true, "fellBackFrom": [failed]}));
    assert_eq!((seen.text().as_str(), &record["calls"]), ("the synthesis", &json!(5)));
}

#[test]
fn a_synthesis_that_breaks_off_in_a_stream_is_followed_by_the_top_answer() {
    let gateway = panel(SERVERS, &[MODEL, "local-judge"], json!({})).up();
    gateway.vendor.script(Rule::new("[[say:half a]][[fail:cut]]").for_model("haiku"));
    let seen = gateway.owner.stream(&chat("panel", "Why?")).finish();
    let text = seen.text();
    assert!(text.starts_with("half a\n\n") && text.contains("broke off") && text.ends_with("\n\n1 best"), "{text}");
    let note = seen.finishing_chunk()["capitoline"]["council"]["note"].to_string();
    assert!(note.contains("No judge finished") && !note.contains("again"), "{note}");
}

#[test]
fn one_seat_left_gives_its_answer_marked_as_unranked() {
    let gateway = site().up();
    let seen = gateway.owner.stream(&chat("capitoline", "[[say:alone]]")).finish();
    let record = &seen.finishing_chunk()["capitoline"]["council"];
    assert_eq!((seen.text().as_str(), &record["shape"]), ("alone", &json!("single")));
    assert_eq!(column(&record["lost"], "family"), ["openai", "google", "open-weights"]);
    assert_says(&record["note"], "nobody ranked it");
    assert!(seen.joined("reasoning_content").contains("nobody ranked it"));
    assert!(gateway.vendor.only_request().prompt.model.contains("fable"));
}

#[test]
fn no_seat_left_gives_the_real_cause() {
    let gateway = site().up();
    gateway.owner.chat(&chat("capitoline", "[[fail:context]]")).assert_error(400, "context_length_exceeded");
    let spent = gateway.owner.chat(&chat("capitoline", "[[fail:quota]]"));
    // Now the cause is known before any call, so even a stream has its status.
    let paused = gateway.owner.chat(&merged(chat("capitoline", "hi"), json!({"stream": true})));
    for reply in [spent, paused] {
        reply.assert_error(429, "rate_limited");
        assert!(reply.header("retry-after").parse::<u64>().unwrap() > QUOTA_RESET_S / 2, "{reply:#?}");
    }
}

#[test]
fn a_chore_rule_is_configurable_and_stays_among_the_councils_own_models() {
    let chains: &[&[&str]] = &[&["local-best", "local-fair"], &["local-llama"]];
    let gateway = panel(chains, &["local-judge"], json!({"chores": {"starts_with": ["Title:"]}})).up();
    assert_eq!(gateway.owner.chat(&chat("panel", "Title: this")).answer(), "2 fair");
    assert_eq!(gateway.owner.chat(&chat("panel", "### Task: this")).answer(), "the synthesis");
    let messages = json!([{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Title: this"}]);
    assert_says(
        &record(&gateway.owner.chat(&json!({"model": "panel", "messages": messages})))["note"],
        "chores.starts_with",
    );
}

#[test]
fn a_judge_that_hangs_refuses_or_is_cut_gives_way_to_the_next() {
    let settings = json!({"ranking": false, "stage_timeout_s": 3});
    let gateway = panel(SERVERS, &["local-haiku", "local-judge"], settings).up();
    for (blow, code) in [("hold:0", "timeout"), ("fail:refusal", "vendor_rejected"), ("fail:length", "bad_output")] {
        gateway.vendor.script(Rule::new(&format!("[[{blow}]]")).for_model("haiku").for_text(code));
        let reply = gateway.owner.chat(&chat("panel", code));
        assert_eq!(record(&reply)["judge"]["fellBackFrom"], json!([format!("local-haiku ({code})")]));
        assert_eq!(reply.answer(), "the synthesis");
    }
    assert_eq!(gateway.wait_for_rows("usage WHERE model = 'local-haiku'", 1)[0]["outcome"], "timeout");

    let limited = gateway.owner.chat(&merged(chat("panel", "bad_output"), json!({"max_tokens": 9})));
    assert_eq!(record(&limited)["judge"]["model"], "local-haiku", "the caller's own limit cut it");
    assert_eq!(gateway.owner.stream(&chat("panel", "bad_output")).finish().text(), "3 poor");
}

#[test]
fn a_refusal_that_was_streamed_is_called_one() {
    let gateway = panel(SERVERS, &[MODEL], json!({"ranking": false})).up();
    gateway.vendor.script(Rule::new("[[say:I will not]][[fail:refusal]]").for_model("haiku"));
    let text = gateway.owner.stream(&chat("panel", "Why?")).finish().text();
    assert!(text.contains("refused") && !text.contains("broke off") && text.ends_with("2 fair"), "{text}");
}

#[test]
fn a_cut_answer_is_marked_and_a_whole_one_stands_in_for_the_judge() {
    let gateway = panel(SERVERS, &["local-nonesuch"], json!({})).up();
    gateway.vendor.script(Rule::new("[[fail:length]]").for_model("best"));
    let reply = gateway.owner.chat(&chat("panel", "Why?"));
    assert_eq!(json!(column(&record(&reply)["members"], "truncated")), json!([null, null, true]));
    assert_eq!(reply.answer(), "2 fair");
    assert_eq!(prompts(&gateway, |prompt| prompt.mentions("is unfinished")).len(), 2);
}

#[test]
fn a_lone_ballot_names_no_leader() {
    let gateway = panel(SERVERS, &["local-judge"], json!({})).up();
    ["fair", "llama"].iter().for_each(|model| gateway.vendor.script(Rule::new("[[ballot:no]]").for_model(model)));
    assert_says(&record(&gateway.owner.chat(&chat("panel", "Why?")))["note"], "Only one ballot");
    let judge = &prompts(&gateway, Prompt::is_synthesis)[0].prompt;
    assert!(judge.mentions("1 of the 3 authors") && judge.mentions("on no ballot") && !judge.mentions("ranked first"));
}

#[test]
fn a_key_short_of_calls_loses_the_ballots_or_spends_nothing() {
    let gateway = panel(SERVERS, &["local-judge"], json!({})).up();
    let caller = gateway.new_caller(&["capped", "--daily-limit", "14"]);
    assert_eq!(record(&caller.chat(&chat("panel", "Why?")))["calls"], 7);
    caller.chat(&chat("local-best", "Why?")).ok();
    let reply = caller.chat(&chat("panel", "Why?"));
    assert_eq!((reply.answer().as_str(), &record(&reply)["shape"]), ("the synthesis", &json!("fast")));
    assert_says(&record(&reply)["note"], "too few calls");
    assert!(caller.chat(&chat("panel", "Why?")).assert_error(429, "rate_limited").contains("has 2 left"));
    assert_eq!(gateway.vendor.requests().len(), 12);
}

#[test]
fn a_seat_does_not_step_down_onto_another_seats_model() {
    let chains: &[&[&str]] = &[&["local-nonesuch", "local-best", "local-fair"], &["local-best"]];
    let gateway = panel(chains, &["local-judge"], json!({})).up();
    let members = record(&gateway.owner.chat(&chat("panel", "Why?")))["members"].take();
    assert_eq!(column(&members, "model"), ["local-fair", "local-best"]);
    assert_eq!(members[0]["fellBackFrom"][1], "local-best (seated)");
}
