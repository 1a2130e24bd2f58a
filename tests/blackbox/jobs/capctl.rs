//! `capctl consult`, `capctl jobs` and `capctl export`.

use super::*;

#[test]
fn consult_shows_progress_and_prints_disputed_claims_first() {
    let gateway = site().up();
    script(&gateway, OPENAI, &verdicts(&[("c1", "upheld"), ("c2", "upheld")]));
    script(&gateway, GEMINI, &(verdicts(&[("c1", "upheld"), ("c2", "refuted")]) + "[[hold:0]]"));
    gateway.write("claims.txt", "\u{feff}- Water is wet.\r\n\r\n- Fire is \u{1b}[2Jcold.\r\n");
    let mut consulting = Daemon::start(gateway.capctl_command().args(["consult", "--claims", "claims.txt"]));
    consulting.wait_until("progress", |run| run.stderr().contains("answers: 1 of 2"));
    gateway.vendor.release();
    let shown = consulting.finish().output();
    assert!(
        shown.starts_with("DISPUTED c2: Fire is \\u{1b}[2Jcold.") && shown.contains("\nUPHELD c1: Water is wet.\n"),
        "{shown}"
    );
}

#[test]
fn jobs_are_listed_retried_exported_and_deleted() {
    let gateway = site().up();
    let id = gateway.capctl(&["consult", "--detach", "--name", "Flaky", "[[fail:invalid]][[times:1]]"]).output();
    gateway.capctl(&["jobs", "show", &id]).assert_complains(&["no vendor", "capctl jobs retry"]);
    assert!(gateway.capctl(&["jobs", "--state", "error"]).output().contains("Flaky"));
    assert!(gateway.capctl(&["jobs", "retry", &id]).output().contains("== gemini (local-pro)\n\nok"));
    assert_eq!(gateway.capctl(&["export"]).json(), gateway.capctl(&["jobs", "show", &id, "--json"]).json());
    gateway.capctl(&["jobs", "delete", &id]).output();
    assert_eq!(gateway.capctl(&["jobs", "--json"]).json()["jobs"], json!([]));
}

#[test]
fn its_jobs_are_the_owners_and_not_the_default_projects() {
    let gateway = site().up();
    let id = gateway.capctl(&["consult", "--detach", "hi"]).output();
    assert_eq!(gateway.owner.job_ids(""), [id]);
    assert!(gateway.new_caller(&["default"]).job_ids("").is_empty());
}
