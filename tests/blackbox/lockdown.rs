//! The lockdown proof, and CLIs that come, go or misbehave.

use std::os::unix::fs::symlink;

use capitoline_tests::harness::providers::{api, claude};
use nix::sys::signal::Signal;
use serde_json::json;

use crate::common::probe::Act;
use crate::common::*;

const PASSED: &str = "the lockdown proof passed";

#[test]
fn a_pass_is_remembered_until_a_flag_changes_and_a_cli_that_offers_a_tool_serves_nothing() {
    let first = site().notifying().up();
    first.wait_for_provider(PROVIDER_ID, "state", "ok");
    assert!(first.up.stderr().contains(PASSED) && first.vendor.requests().is_empty());
    let key = first.owner.key.clone().unwrap();

    let second = first.stop(Signal::SIGTERM).up();
    assert_serves(&second.owner.with_key(&key));
    assert!(!second.up.stderr().contains(PASSED));

    let with_tool = json!({"args_extra": ["--tools", "Read"]});
    let third = second.stop(Signal::SIGTERM).configure_provider(PROVIDER_ID, with_tool).up();
    assert!(third.owner.with_key(&key).chat(&ask("hi")).assert_error(503, "model_unavailable").contains("lockdown"));
    let status = third.capctl(&["status"]).output();
    assert!(status.contains("unsafe") && status.contains("Read"), "{status}");
    wait_until("the notification", || third.vendor.notifications().iter().any(|text| text.contains("unsafe")));
    third.vendor.only_request();
}

#[test]
fn a_missing_cli_affects_only_its_own_models_and_comes_back_without_a_restart() {
    let site = (api::PROVIDER.install)(site()).configure_provider(PROVIDER_ID, json!({"binary": "claude"}));
    let gateway = site.up();
    gateway.owner.chat(&ask("hi")).assert_error(503, "model_unavailable");
    gateway.owner.chat(&chat(api::PROVIDER.model, "hi")).ok();
    symlink(claude::binary(), gateway.path("bin/claude")).unwrap();
    gateway.wait_for_provider(PROVIDER_ID, "state", "ok");
    assert_serves(&gateway.owner);
}

#[test]
fn a_program_that_is_not_the_cli_is_failing() {
    let gateway = site().configure_provider(PROVIDER_ID, json!({"binary": "/bin/echo"})).up();
    assert_eq!(gateway.provider(PROVIDER_ID)["state"], "failing");
    gateway.owner.chat(&ask("hi")).assert_error(503, "model_unavailable");
}

#[test]
fn a_flood_of_garbage_is_a_clear_error_in_bounded_memory() {
    let gateway = probe::site().up();
    for (stderr, line_bytes) in [(false, 10), (true, 10), (false, usize::MAX), (true, usize::MAX)] {
        let reply = gateway.owner.chat(&Act::Flood { stderr, line_bytes }.request());
        assert!(reply.assert_error(502, "bad_output").contains("flooded"), "{reply:#?}");
    }
    let peak_kb: u64 =
        gateway.daemon("capitoline-runner").status("VmHWM").trim_end_matches(" kB").trim().parse().unwrap();
    assert!(peak_kb < 256 << 10, "{peak_kb} kB");
}

#[test]
fn the_log_says_whether_the_slots_fit_the_memory() {
    let fitting = Site::bare().configure_provider(PROVIDER_ID, json!({"memory_mb": 4_000_000})).up();
    assert!(fitting.up.stderr().contains("does not fit"));
}
