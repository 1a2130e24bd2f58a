//! What reaches the disk, what leaves it, and a disk that is full.

use std::ffi::OsStr;
use std::fs;

use nix::sys::signal::Signal;

use super::*;

fn is_on_disk(site: &Site, text: &str) -> bool {
    !paths::files_holding(&site.path(""), text).is_empty()
}

#[test]
fn an_unstored_prompt_reaches_the_models_and_no_file() {
    let gateway = site().up();
    let request =
        json!({"prompt": "SECRET-PROMPT", "system": "SECRET-SYSTEM", "mode": "debate", "store_prompt": false});
    let job = gateway.owner.outcome(&request);
    assert_eq!(
        json!([job["state"], job["prompt"], job["system"], job["prompt_stored"]]),
        json!(["done", null, null, false])
    );
    assert_eq!(["SECRET-PROMPT", "SECRET-SYSTEM"].map(|text| calls(&gateway, "", text)), [4, 4]);
    gateway.owner.outcome(&prompt("PLAIN"));
    assert!(
        is_on_disk(&gateway, "PLAIN") && !is_on_disk(&gateway, "SECRET") && !gateway.up.stderr().contains("SECRET")
    );
}

#[test]
fn a_deleted_jobs_text_is_in_no_file() {
    let gateway = site().up();
    let mut random = fastrand::Rng::with_seed(7);
    let mut jobs = Vec::from_iter((0..60).map(|number| {
        let mark = format!("MARK{number:02}");
        let text = format!("[[say:{}]]", mark.repeat(random.usize(1..400)));
        (gateway.owner.submit(&json!({"prompt": text, "name": mark, "tags": [mark]})), mark)
    }));
    jobs.iter().for_each(|(id, _)| drop(gateway.owner.finished(id)));
    random.shuffle(&mut jobs);
    for (id, mark) in &jobs {
        assert!(is_on_disk(&gateway, mark));
        gateway.owner.delete_job(id).ok();
        assert!(!is_on_disk(&gateway, mark));
    }
    gateway.owner.get(&format!("/v1/jobs/{}", jobs[0].0)).assert_error(404, "not_found");
}

#[test]
fn retention_erases_old_jobs_and_no_unfinished_one() {
    let gateway = site().up();
    gateway.owner.outcome(&prompt("OLD-TEXT"));
    let site = gateway.stop(Signal::SIGTERM);
    assert!(is_on_disk(&site, "OLD-TEXT"));
    let gateway = site.configure(json!({"jobs": {"retention_days": 0.000_001}})).up();
    let admin = gateway.new_caller(&["root", "--admin"]);
    let unfinished = admin.submit(&prompt(HELD));
    admin.submit(&prompt("LATER-TEXT"));
    wait_until("the texts to go", || !is_on_disk(&gateway, "OLD-TEXT") && !is_on_disk(&gateway, "LATER-TEXT"));
    assert_eq!(admin.job_ids(""), [unfinished]);
}

#[test]
fn health_tells_a_new_disk_from_one_that_persisted() {
    let gateway = site().up();
    gateway.owner.outcome(&prompt("hi"));
    let first = gateway.owner.keyless().get("/health").ok();
    assert_eq!(
        json!([first["websocket"], first["boot"]["writer"], first["storage"]["volume"]["persisted"]]),
        json!([true, true, false])
    );
    assert!(gateway.owner.get("/health").ok()["storage"].get("dir").is_none());
    let gateway = gateway.stop(Signal::SIGTERM).up();
    let second = gateway.new_caller(&["root", "--admin"]).get("/health").json();
    let volume = json!({"persisted": true, "boots": 2, "first_seen": first["storage"]["volume"]["first_seen"]});
    assert_eq!((&second["storage"]["volume"], &second["storage"]["stored_jobs"]), (&volume, &json!(1)));
    assert!(second["storage"]["dir"].is_string() && second["boot"]["instance"] != first["boot"]["instance"]);
}

#[test]
fn a_full_disk_refuses_new_jobs_loses_nothing_and_recovers() {
    let (site, script) = (site(), r#"/bin/mount -t tmpfs -o size=8m none disk && exec "$@""#);
    let disk = site.path("disk");
    fs::create_dir(&disk).unwrap();
    let wrapper = ["/usr/bin/unshare", "-Urm", "/bin/sh", "-c", script, "sh"].map(OsStr::new);
    if !site.product_command(&wrapper, "capctl").arg("--version").output().is_ok_and(|run| run.status.success()) {
        return eprintln!("skipped: a small disk needs a user namespace");
    }
    let site = site.configure(json!({"records": {"db_path": disk.join("r")}, "usage": {"db_path": disk.join("u")}}));
    let gateway = Gateway::start(site.product_command(&wrapper, "capctl").arg("up"), site);
    let owner = &gateway.owner;
    let (earlier, held) = (owner.outcome(&prompt("hi")), owner.submit(&prompt(HELD)));
    wait_until("the held calls", || calls(&gateway, "", HELD) == 2);
    let ballast = format!("/proc/{}/root{}/ballast", gateway.up.process().pid(), disk.display());
    assert_eq!(fs::write(&ballast, vec![0; 8 << 20]).unwrap_err().kind(), std::io::ErrorKind::StorageFull);

    owner.consult(&prompt(&"x".repeat(1 << 20))).assert_error(503, "storage_unavailable");
    gateway.vendor.release();
    assert_eq!(owner.chat(&chat("local-sol", "hi")).answer(), "ok");
    assert_eq!(owner.job(earlier["id"].as_str().unwrap()), earlier);
    wait_until("health to fail", || owner.get("/health").status == 503);
    assert_eq!(owner.get("/health").json()["storage"]["durable"], false);

    fs::remove_file(&ballast).unwrap();
    wait_until("health to recover", || owner.get("/health").status == 200);
    assert_eq!(column(&owner.finished(&held)["result"]["answers"], "text"), ["one two"; 2]);
    assert_eq!((&owner.outcome(&prompt("hi"))["state"], calls(&gateway, "", HELD)), (&json!("done"), 2));
}

#[test]
fn a_vendors_rejection_could_quote_an_unstored_prompt_so_only_its_code_is_kept() {
    let (gateway, words) = (site().up(), "The request was declined");
    for mode in ["fanout", "council"] {
        let job = gateway.owner.outcome(&json!({"mode": mode, "prompt": "[[fail:invalid]]", "store_prompt": false}));
        assert!(job["error"].as_str().unwrap().contains("vendor_rejected"), "{job:#}");
    }
    assert!(!is_on_disk(&gateway, words) && !gateway.up.stderr().contains(words));
    gateway.owner.outcome(&prompt("[[fail:invalid]]"));
    assert!(is_on_disk(&gateway, words));
}
