//! `verify`: an agreement is every vendor's one verdict, and nothing less.

use super::*;

fn request(claims: &Value) -> Value {
    json!({"mode": "verify", "claims": claims})
}

#[test]
fn claims_need_no_prompt_and_are_sorted_by_consensus() {
    let gateway = site().up();
    script(&gateway, OPENAI, &verdicts(&[("c1", "upheld"), ("tax", "refuted"), ("c3", "upheld")]));
    script(&gateway, GEMINI, &verdicts(&[("c3", "refuted"), ("c1", "upheld"), ("tax", "refuted")]));
    let claims = json!(["Water is wet.", {"id": "tax", "claim": "It is due.", "evidence": "Article 4"}, "Maybe."]);
    let result = gateway.owner.outcome(&request(&claims))["result"].take();
    assert_eq!(result["summary"], json!({"total": 3, "upheld": 1, "refuted": 1, "disputed": 1}));
    assert_eq!(
        json!([result["primary"], result["upheld"], result["refuted"], result["disputed"]]),
        json!(["verdicts", ["c1"], ["tax"], ["c3"]])
    );
    assert_eq!(column(&result["verdicts"], "agreed"), [true, true, false]);
    let vote = json!({"vendor": "gemini", "verdict": "refuted", "confidence": "high", "reason": "why"});
    assert_eq!((&result["verdicts"][2]["verdicts"][1], &result["verdicts"][2]["claim"]), (&vote, &json!("Maybe.")));
    assert_eq!(["", "Article 4", "refute"].map(|text| calls(&gateway, "", text)), [2; 3]);
}

#[test]
fn a_skipped_repeated_or_invented_id_and_a_failure_are_never_an_agreement() {
    let gateway = site().up();
    let (first, second) = (("c1", "upheld"), ("c2", "upheld"));
    script(&gateway, OPENAI, &verdicts(&[first, second]));
    for (trouble, disputed) in [
        (verdicts(&[first]), json!(["c2"])),
        (verdicts(&[first, first]), json!(["c1", "c2"])),
        (verdicts(&[first, second, ("c2", "refuted")]), json!(["c2"])),
        (verdicts(&[first, ("c9", "upheld")]), json!(["c2"])),
        (verdicts(&[first, ("c2", "probably")]), json!(["c2"])),
        ("[[say:All upheld.]]".into(), json!(["c1", "c2"])),
        (verdicts(&[first, second]) + "[[fail:refusal]]", json!(["c1", "c2"])),
        ("[[fail:invalid]]".into(), json!(["c1", "c2"])),
    ] {
        script(&gateway, GEMINI, &trouble);
        let result = gateway.owner.outcome(&request(&json!(["a", "b"])))["result"].take();
        assert_eq!((&result["disputed"], &result["summary"]["total"]), (&disputed, &json!(2)), "{trouble}");
        let last = &result["verdicts"][1];
        assert_eq!((&last["agreed"], &last["missing"]), (&json!(false), &json!(["gemini"])), "{trouble}");
    }
}

#[test]
fn a_reply_with_no_verdicts_is_kept_and_a_retry_asks_for_it_again() {
    let gateway = site().up();
    script(&gateway, OPENAI, &verdicts(&[("c1", "upheld")]));
    let id = gateway.owner.submit(&request(&json!(["a"])));
    assert_eq!(gateway.owner.finished(&id)["result"]["answers"][1]["unusable_text"], "ok");
    script(&gateway, GEMINI, &verdicts(&[("c1", "upheld")]));
    gateway.owner.act_on(&id, "retry");
    assert_eq!((&gateway.owner.finished(&id)["result"]["upheld"], calls(&gateway, "", "")), (&json!(["c1"]), 3));
}

#[test]
fn one_vendor_must_be_named_and_its_verdicts_stand_unagreed() {
    let gateway = site().configure(json!({"consult": {"vendors": {"gemini": [], "anthropic": ["local-gone"]}}})).up();
    gateway.owner.consult(&request(&json!(["a"]))).assert_refuses("vendors");
    script(&gateway, OPENAI, &verdicts(&[("c1", "refuted")]));
    let job = gateway.owner.outcome(&merged(request(&json!(["a"])), json!({"vendors": ["openai"]})));
    let verdict = &job["result"]["verdicts"][0];
    assert_eq!((&verdict["consensus"], &verdict["agreed"]), (&json!("refuted"), &json!(false)));
}

#[test]
fn one_model_may_not_sit_twice() {
    let twice = merged(request(&json!(["a"])), json!({"models": {"gemini": "local-sol"}}));
    assert!(site().up().owner.consult(&twice).assert_refuses("vendors").contains("different models"));
}

#[test]
fn a_citation_after_the_verdicts_does_not_void_them() {
    let gateway = site().up();
    gateway.vendor.script(Rule::new(&verdicts(&[("c1", "upheld")]).replace("}]]", "} See [1].]]")));
    let result = gateway.owner.outcome(&request(&json!(["a"])))["result"].take();
    assert!(result["answers"][0]["text"].as_str().unwrap().ends_with("See [1]."), "{result:#}");
    assert_eq!(result["upheld"], json!(["c1"]));
}
