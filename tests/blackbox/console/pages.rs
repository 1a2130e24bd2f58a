//! What the pages show and do.

use capitoline_tests::harness::providers::api::PROVIDER;
use capitoline_tests::standin::Rule;
use serde_json::json;

use super::ask;
use crate::common::console::Visitor;
use crate::common::{consult, wait_until};

const MARKUP: &str = "\"'><img src=x onerror=1>";

#[test]
fn names_prompts_and_what_models_write_stay_text() {
    let gateway = consult::site().up();
    let caller = gateway.new_caller(&[MARKUP, "--admin"]);
    let visitor = Visitor::signed_in(&caller);
    let placing = |label| json!({"label": label, "rank": 1, "reason": MARKUP, "errors": [MARKUP]});
    let ballot = json!({"ranking": (["Response A", "Response B", "Response C"].map(placing))});
    let verdicts = json!({"verdicts": [{"id": "c1", "verdict": "upheld", "confidence": MARKUP, "reason": MARKUP}]});
    gateway.vendor.script(Rule::new(&format!("[[say:# Disagreements\n{MARKUP}]][[ballot:{ballot}]]")));
    gateway.vendor.script(Rule::new(&format!("[[say:{verdicts}]]")).for_text("# Your verdicts"));
    let typed = ["prompt", "system", "claims", "tags"].map(|field| (field, MARKUP));

    let mut pages = Vec::new();
    for mode in ["council", "debate", "verify"] {
        let fields = [&typed[..], &[("mode", mode)]].concat();
        let id = ask(&visitor, &fields);
        assert_eq!(caller.finished(&id)["state"], "done");
        pages.extend([visitor.page(&format!("/ui/jobs/{id}")), visitor.post("/ui/ask/estimate", &fields).body]);
    }
    assert!(pages[0].contains("3 objections") && pages[0].contains("abstained"), "{}", pages[0]);
    pages.extend(["/ui/jobs", "/ui/usage", "/ui/keys"].map(|path| visitor.page(path)));
    pages.push(visitor.post("/ui/keys", &[("name", MARKUP)]).body);
    for page in pages {
        let content = page.split_once("<main").unwrap().1;
        assert!(content.contains("img src=x") && !page.contains("<img src=x"), "{page}");
    }
}

#[test]
fn a_job_is_cancelled_retried_exported_and_deleted() {
    let gateway = consult::site().up();
    let visitor = Visitor::signed_in(&gateway.owner);
    let id = ask(&visitor, &[("mode", "model"), ("model", "local-llama"), ("prompt", "[[say:**so**]][[hold:0]]")]);
    let path = format!("/ui/jobs/{id}");
    wait_until("its seat to be at work", || visitor.page(&path).contains(">working<"));
    visitor.post(&format!("{path}/cancel"), &[]);
    assert!(
        visitor.page("/ui/jobs?state=cancelled").contains(&id) && !visitor.page("/ui/jobs?state=done").contains(&id)
    );

    gateway.vendor.release();
    visitor.post(&format!("{path}/retry"), &[]);
    let job = gateway.owner.job_when(&id, "state", "done");
    assert_eq!(job["effective"]["models"], json!({"local": "local-llama"}));
    assert!(["<strong>so</strong>", "<span>One model</span>"].iter().all(|part| visitor.page(&path).contains(part)));
    assert_eq!(visitor.get(&format!("{path}/export")).ok(), job);

    let later = ask(&visitor, &[("mode", "fanout"), ("prompt", "hi")]);
    let newest = visitor.page("/ui/jobs?limit=1");
    let older = newest.split_once("\" rel=\"next\"").unwrap().0.rsplit('"').next().unwrap().replace("&#38;", "&");
    assert!(newest.contains(&later) && !newest.contains(&id) && visitor.page(&older).contains(&id));

    visitor.post(&format!("{path}/delete"), &[]);
    assert_eq!(gateway.owner.job_ids(""), [later]);
}

#[test]
fn a_running_council_shows_its_calls_left_and_the_stage_of_each_call() {
    let gateway = consult::site().up();
    let visitor = Visitor::signed_in(&gateway.owner);
    gateway.vendor.script(Rule::new("[[hold:0]]").for_model(PROVIDER.cli_model));
    let id = ask(&visitor, &[("mode", "council"), ("prompt", "hi")]);
    let page = || visitor.page(&format!("/ui/jobs/{id}"));
    wait_until("only the judge to be left", || page().contains("calls left: 1 of 9"));
    gateway.vendor.release();
    gateway.owner.finished(&id);
    let page = page();
    let stages = page.split(r#"<li class="hint">"#).skip(1);
    let calls: Vec<_> =
        stages.map(|rest| (rest.split('<').next().unwrap(), rest.matches("<rect x=").count())).collect();
    assert_eq!(calls, [("Answers", 4), ("Ballots", 4), ("Synthesis", 1)]);
}

#[test]
fn a_job_with_no_name_goes_by_its_question_if_that_is_stored() {
    let gateway = consult::site().up();
    gateway.owner.outcome(&json!({"prompt": "\n Which compiler?\nThe rest."}));
    gateway.owner.outcome(&json!({"mode": "verify", "prompt": "Its context.", "claims": ["It links."]}));
    let unstored = gateway.owner.outcome(&json!({"prompt": "A secret?", "store_prompt": false}));
    let turns = [("user", "Hello."), ("assistant", "Yes?"), ("user", "Which linker?")];
    let messages = turns.map(|(role, content)| json!({"role": role, "content": content}));
    gateway.owner.chat(&json!({"model": "capitoline", "messages": messages, "store": true})).ok();

    let page = Visitor::signed_in(&gateway.owner).page("/ui/jobs");
    let titles: Vec<_> = page.split("<b><bdi>").skip(1).map(|rest| rest.split('<').next().unwrap()).collect();
    let nameless = format!("Asked of openai, gemini ({})", unstored["id"].as_str().unwrap());
    assert_eq!(titles, ["Which linker?", &nameless, "It links.", "Which compiler?"]);
    assert!(gateway.capctl(&["jobs"]).output().ends_with("Which compiler?"));
}

#[test]
fn spaces_around_a_tag_do_not_hide_its_jobs() {
    let gateway = consult::site().up();
    let ids = ["red", " red ", "blue"].map(|tag| gateway.owner.submit(&json!({"prompt": "hi", "tags": [tag]})));
    let page = Visitor::signed_in(&gateway.owner).page("/ui/jobs?tag=red+");
    assert_eq!(ids.map(|id| page.contains(&id)), [true, true, false]);
}

#[test]
fn a_wrong_method_gets_a_page_that_says_so() {
    let gateway = consult::site().up();
    let visitor = Visitor::signed_in(&gateway.owner);
    for (reply, allowed, words) in [
        (visitor.get("/ui/sign-out"), "POST", "takes a form"),
        (visitor.post("/ui/usage", &[("days", "7")]), "GET,HEAD", "takes no such request"),
    ] {
        assert_eq!((reply.status, reply.header("allow")), (405, allowed));
        assert!(reply.body.contains("<main") && reply.body.contains(words), "{reply:#?}");
    }
}
