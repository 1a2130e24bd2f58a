//! Each mode's calls and result, with vendors that answer, fail and refuse.

use super::*;

fn speaking() -> Gateway {
    let gateway = site().up();
    for (model, word) in [(OPENAI, "alpha"), (GEMINI, "beta"), (ANTHROPIC, "gamma")] {
        script(&gateway, model, &format!("[[say:{word}]]"));
    }
    gateway
}

#[test]
fn one_vendor_that_fails_refuses_or_breaks_the_schema_does_not_fail_the_job() {
    let gateway = site().up();
    let schema = json!({"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]});
    gateway.vendor.script(Rule::new(r#"[[say:{"n":1}]]"#));
    for (mode, second, primary) in [("fanout", 0, "answers"), ("synthesis", 1, "synthesis"), ("debate", 2, "debate")] {
        for (trouble, error) in
            [("[[fail:invalid]]", ""), ("[[fail:refusal]]", "model refused: "), ("[[fail:none]][[say:prose]]", "JSON")]
        {
            gateway.vendor.forget_requests();
            script(&gateway, GEMINI, trouble);
            let job = gateway.owner.outcome(&merged(in_mode(mode), json!({"vendors": ALL, "schema": schema})));
            let (result, requests) = (&job["result"], gateway.vendor.requests());
            assert_eq!([&job["state"], &result["primary"]], ["done", primary], "{job:#}");
            assert_eq!((&job["failed_vendors"], &job["usable_answers"]), (&json!(["gemini"]), &json!(2)));
            let failed = &result["answers"][1];
            assert!(failed["error"].as_str().unwrap().contains(error) && failed.get("text").is_none(), "{failed}");
            assert!(error != "JSON" || failed["tokens"]["output"].as_u64() > Some(0), "{failed}");
            assert_eq!((requests.len(), &result["tokens"]["calls"]), (3 + second, &json!(3 + second)));
            assert_eq!(requests.iter().filter(|request| request.prompt.schema.is_some()).count(), 3);
        }
    }
}

#[test]
fn a_synthesis_merges_every_answer() {
    let gateway = speaking();
    let result = &gateway.owner.outcome(&merged(in_mode("synthesis"), json!({"synthesizer": "anthropic"})))["result"];
    assert_eq!(
        ["vendor", "role", "text"].map(|field| &result["synthesis"][field]),
        ["anthropic", "synthesis", "gamma"]
    );
    let requests = gateway.vendor.requests();
    assert!(
        requests.len() == 3 && ["Which database?", "alpha", "beta"].iter().all(|it| requests[2].prompt.mentions(it))
    );
}

#[test]
fn a_debate_has_five_sections_and_a_blind_one_names_no_vendor() {
    let gateway = speaking();
    let reply =
        "## Self-correction\na\n## Cross-examination\nb\n## Disagreements\nc\n## Recommendation\nd\n## Both missed\ne";
    gateway.vendor.script(Rule::new(&format!("[[say:{reply}]]")).for_text(SECOND_ROUND));
    for blind in [false, true] {
        gateway.vendor.forget_requests();
        let debate =
            gateway.owner.outcome(&merged(in_mode("debate"), json!({"blind": blind})))["result"]["debate"].take();
        let sections = json!({
            "self_correction": "a", "cross_examination": "b", "disagreements": "c", "recommendation": "d", "both_missed": "e",
        });
        assert_eq!(
            (column(&debate, "sections"), column(&debate, "role")),
            (vec![sections; 2], vec![json!("debate"); 2])
        );
        assert_eq!(["", "alpha", "beta"].map(|text| calls(&gateway, "", text)), [4, 2, 2]);
        assert_eq!(calls(&gateway, "", "openai"), if blind { 0 } else { 2 });
    }
}

#[test]
fn a_second_round_that_fails_or_lacks_answers_leaves_the_answers_and_says_why() {
    for mode in ["synthesis", "debate"] {
        let gateway = speaking();
        gateway.vendor.script(Rule::new("[[fail:invalid]]").for_text(SECOND_ROUND));
        for why in ["failed", "skipped"] {
            gateway.vendor.forget_requests();
            let job = gateway.owner.outcome(&in_mode(mode));
            assert_eq!([&job["state"], &job["result"]["primary"]], ["done", "answers"]);
            assert!(job["result"]["note"].as_str().unwrap().contains(why), "{job:#}");
            assert_eq!(calls(&gateway, "", SECOND_ROUND) == 0, why == "skipped");
            script(&gateway, GEMINI, "[[fail:invalid]]");
        }
    }
}

#[test]
fn with_no_answer_the_job_is_an_error_and_a_spent_budget_names_its_cure() {
    let job = site().up().owner.outcome(&prompt("[[think:hm]][[say:]][[fail:length]]"));
    assert_eq!((&job["state"], &job["usable_answers"]), (&json!("error"), &json!(0)));
    assert!(job["error"].as_str().unwrap().contains("raise maxTokens, or lower effort"), "{job:#}");
}

#[test]
fn a_retry_asks_only_the_vendor_that_failed_and_merges_anew() {
    let gateway = speaking();
    script(&gateway, GEMINI, "[[fail:invalid]][[times:1]]");
    let id = gateway.owner.submit(&merged(in_mode("synthesis"), json!({"vendors": ALL})));
    assert_eq!(gateway.owner.finished(&id)["failed_vendors"], json!(["gemini"]));
    gateway.vendor.forget_requests();
    assert_eq!(gateway.owner.act_on(&id, "retry").status, 202);
    let job = gateway.owner.finished(&id);
    assert_eq!(column(&job["result"]["answers"], "text"), ["alpha", "beta", "gamma"]);
    assert_eq!([calls(&gateway, "", ""), calls(&gateway, GEMINI, ""), calls(&gateway, OPENAI, "beta")], [2, 1, 1]);
    assert_eq!(job["cost"]["calls"], 6);
    gateway.owner.act_on(&id, "retry").assert_error(400, "bad_request");
}

#[test]
fn a_council_makes_nine_calls_or_five_and_keeps_its_record() {
    let gateway = speaking();
    script(&gateway, "llama", "[[say:ruling]]");
    for (effort, shape, count) in [("high", "ranked", 9), ("low", "fast", 5)] {
        gateway.vendor.forget_requests();
        let job = gateway.owner.outcome(&merged(in_mode("council"), json!({"effort": effort})));
        let result = &job["result"];
        assert_eq!(
            [&result["primary"], &result["synthesis"]["text"], &result["council"]["shape"]],
            ["synthesis", "ruling", shape]
        );
        assert_eq!(
            [&job["estimated_cost"]["calls"], &job["cost"]["calls"], &json!(calls(&gateway, "", ""))],
            [count; 3]
        );
    }
    script(&gateway, GEMINI, "[[fail:refusal]]");
    let job = gateway.owner.outcome(&in_mode("council"));
    assert_eq!((&job["failed_vendors"], &job["cost"]["calls"]), (&json!(["pro"]), &json!(8)));
}

#[test]
fn a_cancelled_council_goes_on_from_its_stored_ballots() {
    let gateway = speaking();
    script(&gateway, "llama", HELD);
    let id = gateway.owner.submit(&in_mode("council"));
    wait_until("the judge", || calls(&gateway, "llama", "") == 1);
    assert_eq!(gateway.owner.act_on(&id, "cancel").ok()["state"], "cancelled");
    gateway.wait_for_provider("local", "active", 0);
    assert_eq!(gateway.owner.job(&id)["usable_answers"], 4);
    gateway.vendor.release();
    gateway.owner.act_on(&id, "retry");
    let record = gateway.owner.finished(&id)["result"]["council"].take();
    assert_eq!((calls(&gateway, "", ""), column(&record["rankings"], "by").len()), (10, 4), "{record:#}");
}

#[test]
fn a_council_asked_as_a_model_is_stored_only_on_request() {
    let gateway = speaking();
    let ask = |model, store| gateway.owner.chat(&merged(chat(model, "Why?"), json!({"store": store})));
    ask("capitoline", false).ok();
    assert_eq!(ask("local-sol", true).header("x-capitoline-ignored"), "store");
    let reply = ask("capitoline", true);
    let id = council::record(&reply)["jobId"].as_str().unwrap().to_owned();
    let job = gateway.owner.job(&id);
    assert_eq!([&job["state"], &job["mode"], &job["prompt"]], ["done", "council", "Why?"]);
    assert_eq!((&job["result"]["synthesis"]["text"], &job["cost"]["calls"]), (&json!(reply.answer()), &json!(9)));
    assert_eq!(gateway.owner.job_ids(""), [id]);
}

#[test]
fn a_stored_council_that_fails_or_whose_client_hangs_up_keeps_what_was_paid_for() {
    let gateway = speaking();
    let stored = |prompt| merged(chat("capitoline", prompt), json!({"store": true}));
    let latest = || gateway.owner.job(&gateway.owner.job_ids("")[0]);
    script(&gateway, "llama", HELD);
    let connection = gateway.owner.dial(&stored("Why?"));
    wait_until("the judge", || calls(&gateway, "llama", "") == 1);
    drop(connection);
    wait_until("the job", || !gateway.owner.job_ids("").is_empty());
    let job = latest();
    assert_eq!(json!([job["state"], job["usable_answers"], job["cost"]["calls"]]), json!(["cancelled", 4, 9]));
    assert!(gateway.owner.act_on(job["id"].as_str().unwrap(), "retry").body.contains("asked as a model"));

    gateway.owner.chat(&stored("[[fail:invalid]]")).assert_error(400, "vendor_rejected");
    assert_eq!(latest()["state"], "error");
}

#[test]
fn the_other_dialects_store_a_council_only_on_request_and_its_job_goes_with_its_response() {
    let gateway = speaking();
    let post = |route, ask: Value| Reply::from(gateway.owner.begin(route, &ask)).ok();
    let respond = |model, store: Value| post("/v1/responses", json!({"model": model, "input": "Why?", "store": store}));
    assert_eq!(respond("capitoline", Value::Null)["store"], true);
    assert_eq!(respond("local-sol", true.into())["capitoline"]["ignored"], json!([]));
    let response = respond("capitoline", true.into());
    let message = post("/v1/messages", merged(chat("capitoline", "Why?"), json!({"store": true})));
    let [of_message, of_response] = [&message, &response].map(|it| &it["capitoline"]["council"]["jobId"]);
    assert_eq!(json!(gateway.owner.job_ids("")), json!([of_message, of_response]));
    let path = format!("/v1/responses/{}", response["id"].as_str().unwrap());
    Reply::from(gateway.owner.request(reqwest::Method::DELETE, &path).send().unwrap()).ok();
    assert_eq!(json!(gateway.owner.job_ids("")), json!([of_message]));
}

#[test]
fn a_council_that_loses_every_seat_names_them() {
    let job = site().up().owner.outcome(&json!({"mode": "council", "prompt": "[[fail:invalid]]"}));
    assert_eq!((&job["state"], &job["failed_vendors"]), (&json!("error"), &json!(["sol", "pro", "opus", "luna"])));
    assert!(job["error"].as_str().unwrap().contains("luna: vendor_rejected"), "{job:#}");
}
