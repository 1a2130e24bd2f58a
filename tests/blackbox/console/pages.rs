//! What the pages show and do.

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
    assert!(visitor.page(&path).contains("<strong>so</strong>"));
    assert_eq!(visitor.get(&format!("{path}/export")).ok(), job);

    let later = ask(&visitor, &[("mode", "fanout"), ("prompt", "hi")]);
    let newest = visitor.page("/ui/jobs?limit=1");
    let older = newest.split_once("\" rel=\"next\"").unwrap().0.rsplit('"').next().unwrap().replace("&#38;", "&");
    assert!(newest.contains(&later) && !newest.contains(&id) && visitor.page(&older).contains(&id));

    visitor.post(&format!("{path}/delete"), &[]);
    assert_eq!(gateway.owner.job_ids(""), [later]);
}
