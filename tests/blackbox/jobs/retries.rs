//! What a retry or a cancellation leaves of a result.

use super::*;

fn retried(gateway: &Gateway, id: &str) -> Value {
    assert_eq!(gateway.owner.act_on(id, "retry").status, 202);
    gateway.owner.finished(id)
}

fn in_second_round(gateway: &Gateway, directives: &str) {
    gateway.vendor.script(Rule::new(directives).for_text(SECOND_ROUND));
}

#[test]
fn a_second_round_stands_until_a_retry_completes_another() {
    for mode in ["synthesis", "debate"] {
        let gateway = site().up();
        script(&gateway, GEMINI, "[[fail:invalid]]");
        let id = gateway.owner.submit(&merged(in_mode(mode), json!({"vendors": ALL})));
        let first = gateway.owner.finished(&id)["result"][mode].take();
        script(&gateway, GEMINI, "[[fail:none]]");
        in_second_round(&gateway, "[[fail:invalid]]");
        let failed = retried(&gateway, &id);
        in_second_round(&gateway, &format!("[[fail:none]]{HELD}"));
        gateway.owner.act_on(&id, "retry");
        gateway.owner.act_on(&id, "cancel").ok();
        for job in [failed, gateway.owner.job(&id)] {
            let result = &job["result"];
            assert_eq!(json!([result["primary"], result[mode], job["usable_answers"]]), json!([mode, first, 3]));
            assert!(result["note"].as_str().unwrap().contains("earlier run"), "{job:#}");
        }
        gateway.vendor.release();
        let job = retried(&gateway, &id);
        assert!(job["result"][mode].to_string().contains("one two") && job["result"]["note"].is_null(), "{job:#}");
    }
}

#[test]
fn a_council_whose_judge_failed_asks_only_the_judge_again() {
    let gateway = site().up();
    script(&gateway, "llama", "[[fail:invalid]][[times:1]][[say:ruling]]");
    let id = gateway.owner.submit(&in_mode("council"));
    gateway.owner.finished(&id);
    assert_eq!(
        (&retried(&gateway, &id)["result"]["synthesis"]["text"], calls(&gateway, "", "")),
        (&json!("ruling"), 10)
    );
}

#[test]
fn a_vendor_that_skipped_a_claim_is_asked_again_and_its_verdicts_stand_meanwhile() {
    let (gateway, both) = (site().up(), [("c1", "upheld"), ("c2", "upheld")]);
    gateway.vendor.script(Rule::new(&verdicts(&both)));
    script(&gateway, GEMINI, &verdicts(&both[..1]));
    let id = gateway.owner.submit(&json!({"mode": "verify", "claims": ["a", "b"]}));
    gateway.owner.finished(&id);
    script(&gateway, GEMINI, "[[fail:invalid]]");
    assert_eq!(retried(&gateway, &id)["result"]["upheld"], json!(["c1"]));
    script(&gateway, GEMINI, &(verdicts(&both) + "[[fail:none]]"));
    assert_eq!((&retried(&gateway, &id)["result"]["upheld"], calls(&gateway, OPENAI, "")), (&json!(["c1", "c2"]), 1));
}

#[test]
fn a_cancelled_debate_shows_its_replies_and_its_answers_in_order() {
    let gateway = site().up();
    gateway.vendor.script(Rule::new(HELD).for_model(GEMINI).for_text(SECOND_ROUND));
    let id = gateway.owner.submit(&in_mode("debate"));
    gateway.owner.job_when(&id, "state", "running");
    wait_until("a stored reply", || gateway.owner.job(&id)["cost"]["calls"] == 3);
    gateway.owner.act_on(&id, "cancel").ok();
    let result = gateway.owner.job(&id)["result"].take();
    assert_eq!(column(&result["answers"], "vendor"), ["openai", "gemini"]);
    assert_eq!(["vendor", "role"].map(|field| column(&result["debate"], field)), [["openai"], ["debate"]]);
}
