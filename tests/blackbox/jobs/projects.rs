//! Projects share the gateway, and nothing else.

use super::*;
use crate::mcp::call;

#[test]
fn a_project_cannot_reach_anothers_job_by_any_route() {
    let gateway = site().up();
    let (ann, bob) = (gateway.new_caller(&["a"]), gateway.new_caller(&["b"]));
    let mut stream = bob.subscribe("/v1/stream").unwrap();
    let secret = ann.submit(&json!({"prompt": "[[fail:invalid]]", "tags": ["t"]}));
    let (before, own) = (ann.finished(&secret), bob.outcome(&json!({"prompt": "hi", "tags": ["t"]})));
    let path = format!("/v1/jobs/{secret}");
    for reply in [bob.get(&path), bob.delete_job(&secret), bob.act_on(&secret, "cancel"), bob.act_on(&secret, "retry")]
    {
        reply.assert_error(404, "not_found");
    }
    assert_eq!(bob.subscribe(&format!("{path}/stream")).unwrap_err(), 404);
    let by_mcp = |client| call(client, "get_consultation", &json!({"job_id": secret}));
    assert!(by_mcp(&bob)["content"][0]["text"].as_str().unwrap().starts_with("not_found: "));
    assert_eq!(by_mcp(&ann)["structuredContent"]["prompt"], "[[fail:invalid]]");
    for query in ["", "tag=t", "mode=fanout"] {
        assert_eq!(json!(bob.job_ids(query)), json!([own["id"]]));
    }
    assert_eq!(bob.export(""), std::slice::from_ref(&own));
    assert_eq!(column(&bob.subscribe("/v1/stream").unwrap().next().unwrap()["jobs"], "id"), [own["id"].clone()]);
    assert_eq!(stream.nth(1).unwrap()["job"]["id"], own["id"]);
    assert_eq!(ann.job(&secret), before);
    let admin = gateway.new_caller(&["root", "--admin"]);
    assert_eq!((admin.job_ids("tag=t").len(), admin.export("").len(), admin.job(&secret)), (2, 2, before));
}

#[test]
fn fifty_queued_jobs_do_not_hold_up_another_project() {
    let gateway =
        site().env("MAX_CONCURRENT_PER_PROJECT", "3").configure(json!({"limits": {"unfinished_jobs": 50}})).up();
    let flood: Vec<_> = (0..50).map(|_| gateway.owner.submit(&prompt(HELD))).collect();
    gateway.owner.consult(&prompt("one more")).assert_error(503, "queue_full");
    assert_eq!(gateway.new_caller(&["other"]).outcome(&prompt("hi"))["state"], "done");
    wait_until("the first three", || calls(&gateway, "", HELD) == 6);
    assert_eq!(gateway.owner.job_ids("state=queued").len(), 47);
    gateway.vendor.release();
    assert!(flood.iter().all(|id| gateway.owner.finished(id)["state"] == "done"));
}

#[test]
fn projects_take_the_last_slot_in_turn() {
    let gateway = site().env("MAX_CONCURRENT_TOTAL", "1").up();
    let other = gateway.new_caller(&["other"]);
    gateway.owner.job_when(&gateway.owner.submit(&prompt(HELD)), "state", "running");
    let flood = [(); 6].map(|()| gateway.owner.submit(&prompt("flood")));
    let id = other.submit(&prompt("other"));
    assert_eq!(other.job(&id)["state"], "queued");
    gateway.vendor.release();
    flood.iter().for_each(|id| drop(gateway.owner.finished(id)));
    let place = gateway.vendor.requests().iter().position(|request| request.prompt.mentions("other"));
    assert!(matches!(place, Some(..=4)), "{place:?}");
}

#[test]
fn a_flood_evicts_only_its_own_projects_finished_jobs() {
    let gateway = site().env("MAX_JOBS_PER_PROJECT", "2").up();
    let other = gateway.new_caller(&["other"]);
    let (kept, unfinished) = (other.outcome(&prompt("hi")), gateway.owner.submit(&prompt(HELD)));
    let flood = [(); 5].map(|()| gateway.owner.consult(&json!({"prompt": "hi", "wait": true})).ok()["id"].take());
    wait_until("eviction", || json!(gateway.owner.job_ids("")) == json!([flood[4], flood[3], unfinished]));
    assert_eq!(other.export(""), [kept]);
}

#[test]
fn a_keys_models_bind_its_consultations_and_its_retries() {
    let gateway = site().up();
    let limited = gateway.new_caller(&["limited", "--project", "p", "--models", "local-pro,local-opus"]);
    assert_eq!(limited.outcome(&prompt("hi"))["effective"]["vendors"], json!(["gemini", "anthropic"]));
    for fields in [
        json!({"vendors": ["gemini", "openai"]}),
        in_mode("council"),
        json!({"mode": "synthesis", "synthesizer": "openai"}),
    ] {
        limited.consult(&merged(prompt("hi"), fields)).assert_error(403, "forbidden");
    }
    let failed = gateway.new_caller(&["free", "--project", "p"]).outcome(&prompt("[[fail:invalid]]"));
    limited.act_on(failed["id"].as_str().unwrap(), "retry").assert_error(403, "forbidden");
}

#[test]
fn mcp_consults_and_collects() {
    let gateway = site().up();
    let done = call(&gateway.owner, "consult", &in_mode("synthesis"));
    assert_eq!(done["structuredContent"]["result"]["synthesis"]["text"], "ok", "{done:#}");
    let started = call(&gateway.owner, "consult", &json!({"prompt": HELD, "wait": false}))["structuredContent"].take();
    assert!(started["next"].as_str().unwrap().contains("get_consultation"));
    gateway.vendor.release();
    let collected = call(&gateway.owner, "get_consultation", &json!({"job_id": started["job_id"]}));
    assert!(collected["content"][0]["text"].as_str().unwrap().contains("one two"), "{collected:#}");
    assert_eq!(call(&gateway.owner, "consult", &prompt("[[fail:invalid]]"))["isError"], true);
}
