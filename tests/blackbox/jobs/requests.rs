//! What a consultation's request may hold, and what is said back.

use capitoline_tests::harness::providers::{claude, codex};
use capitoline_tests::standin::INPUT_TOKENS;

use super::*;

#[track_caller]
fn assert_has(object: &Value, fields: &str) {
    fields.split(' ').for_each(|field| assert!(object.get(field).is_some(), "no {field} in {object:#}"));
}

#[test]
fn a_prompt_alone_works_and_every_field_has_its_name() {
    let gateway = site().up();
    let reply = gateway.owner.consult(&prompt("[[say:yes]]"));
    let (accepted, effective) = (reply.json(), &reply.json()["effective"]);
    assert_eq!((reply.status, &accepted["state"]), (202, &json!("queued")));
    assert_has(effective, "mode vendors models effort maxTokens system_provided per_vendor ignored");
    assert_eq!(effective["maxTokens"], 120_000);
    assert_eq!(effective["models"], json!({"openai": "local-sol", "gemini": "local-pro"}));
    let (id, estimate) = (accepted["job_id"].as_str().unwrap(), &accepted["estimated_cost"]);
    assert_eq!([&accepted["poll"], &accepted["stream"]], [&format!("/v1/jobs/{id}"), &format!("/v1/jobs/{id}/stream")]);
    assert!(estimate["usd_low"].as_f64() > Some(0.0) && estimate["usd_high"].as_f64() > estimate["usd_low"].as_f64());

    let job = gateway.owner.finished(id);
    assert_has(&job, "id project state mode created_at started_at finished_at duration_ms error prompt system");
    assert_has(&job, "prompt_stored name tags effective usable_answers failed_vendors cost result");
    assert_eq!((&job["state"], &job["result"]["primary"]), (&json!("done"), &json!("answers")));
    let (answers, tokens) = (&job["result"]["answers"], &job["result"]["tokens"]);
    assert_eq!(
        (column(answers, "vendor"), column(answers, "text")),
        (vec![json!("openai"), json!("gemini")], vec![json!("yes"); 2])
    );
    assert_has(&answers[0]["tokens"], "input output reasoning total cached");
    assert!(answers[0]["usage"]["prompt_tokens"].is_u64() && answers[0]["ms"].is_u64(), "{answers:#}");
    assert!(tokens["input"].as_u64() >= Some(2 * INPUT_TOKENS), "{tokens}");
    assert_eq!([&tokens["calls"], &job["cost"]["calls"], &estimate["calls"]], [2; 3]);
    assert_eq!(job["cost"]["rate_card"], estimate["rate_card"]);
    gateway.usage_rows(2);
    let usage = &gateway.owner.get("/v1/usage").ok()["usage"][job["project"].as_str().unwrap()];
    assert_eq!([&usage["consultations"], &usage["total"]], [&json!(1), &tokens["total"]]);
    assert!((usage["usd"].as_f64().unwrap() - job["cost"]["usd"].as_f64().unwrap()).abs() < 1e-9);
}

#[test]
fn a_fanout_may_set_every_field() {
    let gateway = site().up();
    let schema = json!({"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]});
    let reply = gateway.owner.consult(&json!({
        "prompt": r#"[[say:{"n":1}]]"#, "system": "Be exact.", "mode": "fanout", "vendors": ["anthropic", "openai"],
        "models": {"openai": "gpt-6-luna"}, "effort": "high", "temperature": 0.2, "maxTokens": 900,
        "synthesizer": "openai", "council": "capitoline", "blind": true, "claims": ["x"], "schema": schema,
        "schema_name": "a_count", "name": "Everything", "tags": ["t"], "store_prompt": true, "wait": true,
    }));
    let (job, effective) = (reply.ok(), &reply.ok()["effective"]);
    assert_eq!(effective["ignored"], json!(["synthesizer", "council", "blind", "claims"]));
    assert_eq!(effective["per_vendor"]["openai"], json!({"model": "local-luna", "effort": "high", "ignored": []}));
    assert_eq!(effective["per_vendor"]["anthropic"]["ignored"], json!(["effort"]));
    assert_eq!(
        (&job["name"], &job["system"], &job["usable_answers"]),
        (&json!("Everything"), &json!("Be exact."), &json!(2))
    );
    let requests = gateway.vendor.requests();
    let luna = requests.iter().find(|request| request.prompt.model == "gpt-6-luna").unwrap();
    assert!(
        luna.prompt.mentions("Be exact.") && luna.prompt.schema.is_some() && luna.body.to_string().contains(":900")
    );
    assert_eq!((luna.prompt.effort.as_deref(), &luna.body["temperature"]), (Some("high"), &json!(0.2)));
}

#[test]
fn an_id_that_two_providers_serve_goes_to_the_one_in_the_vendors_chain() {
    let site = site().configure(json!({"consult": {"vendors": {"openai": ["local2-llama"]}}}));
    let models = json!({"local2-llama": {"cli_model": "llama3.3"}, "local2-luna": {"cli_model": "gpt-6-luna"}});
    let second = json!({"kind": "api", "base_url": site.vendor.url() + "/compatible/v1", "models": models});
    let gateway = site.configure_provider("local2", second).up();
    let reply = gateway.owner.consult(&json!({"prompt": "hi", "models": {"openai": "gpt-6-luna"}}));
    assert_eq!(reply.json()["effective"]["models"]["openai"], "local2-luna", "{reply:#?}");
}

#[test]
fn the_shipped_vendors_run_on_the_real_clis() {
    let gateway = (codex::PROVIDER.install)(Site::with(&claude::PROVIDER)).up();
    let request = json!({"mode": "verify", "claims": ["a"], "models": {"openai": "gpt-6-luna"}, "temperature": 0});
    gateway.vendor.script(Rule::new(&verdicts(&[("c1", "upheld")])));
    let job = gateway.owner.outcome(&request);
    assert_eq!(job["effective"]["models"], json!({"openai": "codex-gpt-6-luna", "anthropic": "claude-fable"}));
    assert_eq!(job["effective"]["per_vendor"]["anthropic"]["ignored"], json!(["temperature"]));
    assert_eq!(job["result"]["upheld"], json!(["c1"]), "{job:#}");
}

#[test]
fn a_bad_field_is_named_and_nothing_is_stored_or_spent() {
    let gateway = site().configure(json!({"limits": {"claims": 2}})).up();
    let verify = |claims: Value| json!({"mode": "verify", "claims": claims});
    for (field, fields) in [
        ("prompt", prompt(" \n")),
        ("max_tokens", json!({"max_tokens": 5})),
        ("maxTokens", json!({"maxTokens": 0})),
        ("mode", json!({"mode": "vote"})),
        ("vendors", json!({"vendors": ["mistral"]})),
        ("vendors", json!({"vendors": ["openai", "openai"]})),
        ("vendors", json!({"mode": "debate", "vendors": ["openai"]})),
        ("models", json!({"models": {"mistral": "local-sol"}})),
        ("synthesizer", json!({"mode": "synthesis", "synthesizer": "mistral"})),
        ("council", json!({"mode": "council", "council": "none"})),
        ("schema", json!({"schema": {"type": 5}})),
        ("schema", merged(verify(json!(["a"])), json!({"schema": {}}))),
        ("schema_name", json!({"schema": {}, "schema_name": "a b"})),
        ("claims", verify(json!([]))),
        ("claims", verify(json!(["a", "b", "c"]))),
        ("claims[1].claim", verify(json!(["a", {"id": "b"}]))),
        ("claims[0]", verify(json!([{"claim": "a", "proof": "b"}]))),
        ("claims[1].id", verify(json!([{"id": 1, "claim": "a"}, {"id": "1", "claim": "b"}]))),
    ] {
        gateway.owner.consult(&merged(prompt("hi"), fields)).assert_refuses(field);
    }
    gateway.owner.consult(&json!({"prompt": "hi", "models": {"openai": "gpt-0"}})).assert_error(404, "unknown_model");
    for (field, query) in
        [("state", "state=lost"), ("since", "since=monday"), ("limit", "limit=0"), ("cursor", "cursor=x")]
    {
        gateway.owner.get(&format!("/v1/jobs?{query}")).assert_refuses(field);
    }
    assert!(gateway.owner.job_ids("").is_empty() && gateway.vendor.requests().is_empty());
}

#[test]
fn an_idempotency_key_gives_the_same_job_within_its_project() {
    let gateway = site().up();
    let keyed = |client: &Client| client.with_header("idempotency-key", "k").submit(&prompt("hi"));
    let ids = std::thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(|| keyed(&gateway.owner))).map(|it| it.join().unwrap())
    });
    assert_eq!(gateway.owner.job_ids(""), [ids[0].clone()]);
    assert!(ids.iter().all(|id| *id == ids[0]) && keyed(&gateway.new_caller(&["other"])) != ids[0]);
}

#[test]
fn a_jobs_calls_have_their_own_deadline_and_wait_for_a_slot() {
    let settings =
        json!({"providers": {"local": {"timeout_s": 0.01, "concurrency": 1}}, "limits": {"queue_wait_s": 0.01}});
    assert_eq!(site().configure(settings).up().owner.outcome(&prompt("[[wait:100]]"))["usable_answers"], 2);
    let job = site().configure(json!({"jobs": {"call_timeout_s": 0.1}})).up().owner.outcome(&prompt(HELD));
    assert_eq!((&job["state"], &job["retryable"]), (&json!("error"), &json!(true)));
}

#[test]
fn lists_filter_and_page_and_an_export_holds_whole_jobs() {
    let gateway = site().up();
    let owner = &gateway.owner;
    let bodies =
        [json!({"tags": ["a b"]}), in_mode("debate"), prompt("[[fail:invalid]]"), json!({"tags": ["c", "a b"]})];
    let jobs = bodies.map(|fields| owner.outcome(&merged(prompt("hi"), fields)));
    let ids = |places: &[usize]| places.iter().map(|&at| jobs[at]["id"].as_str().unwrap()).collect::<Vec<_>>();
    let since = format!("since={}", jobs[2]["created_at"].as_str().unwrap().replace('Z', "+00:00"));
    for (query, places) in [
        ("state=&tag=&mode=&since=&limit=&cursor=", &[3, 2, 1, 0][..]),
        ("tag=a+b", &[3, 0]),
        ("mode=debate", &[1]),
        ("state=error", &[2]),
        ("state=done&mode=fanout&tag=c&since=2020-01-01", &[3]),
        (&since, &[3, 2]),
    ] {
        assert_eq!(owner.job_ids(query), ids(places), "{query}");
    }
    let next = owner.get("/v1/jobs?limit=2").ok()["next"].take();
    let last = owner.get(&format!("/v1/jobs?limit=2&cursor={}", next.as_str().unwrap())).ok();
    assert_eq!(
        (column(&last["jobs"], "id"), &last["next"]),
        (vec![jobs[1]["id"].clone(), jobs[0]["id"].clone()], &Value::Null)
    );
    assert_eq!((owner.export(""), owner.export(&since)), (jobs.to_vec(), jobs[2..].to_vec()));
}

#[test]
fn a_limit_of_zero_is_refused_in_plain_words() {
    assert!(site().up().owner.get("/v1/jobs?limit=0").assert_refuses("limit").ends_with("at least 1"));
}
