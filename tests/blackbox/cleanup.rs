//! However a call ends, its processes and its directory go, and the next call works.

use nix::sys::signal::Signal;
use serde_json::json;

use crate::common::probe::Act;
use crate::common::*;

on_every_cli!(
    a_finished_call_leaves_nothing,
    a_disconnect_leaves_nothing,
    a_timeout_is_a_504_and_leaves_nothing,
    a_killed_frontend_leaves_nothing,
    a_killed_runner_fails_the_stream_and_leaves_nothing,
);

// Antigravity has a spare only after a call.
on_providers!([claude, codex, gemini]: a_dead_spare_costs_no_error);

/// With no spares, whatever runs belongs to a call.
fn without_spares(site: Site, provider: &str) -> Site {
    site.configure_provider(provider, json!({"spares": 0}))
}

fn mid_answer(site: Site, provider: &Provider) -> (Gateway, Events) {
    if !provider.is_one_shot() {
        let gateway = site.up();
        let events = held_stream(&gateway.owner, provider.model);
        return (gateway, events);
    }
    // No word will come to open the stream.
    let gateway = site.configure(json!({"server": {"keepalive_s": 0.05}})).up();
    let events = gateway.owner.stream(&chat(provider.model, HELD));
    wait_until("the call to reach the vendor", || !gateway.vendor.requests().is_empty());
    (gateway, events)
}

/// A call in mid-answer, with the processes that serve it.
fn mid_call(provider: &Provider) -> (Gateway, Events, Vec<Process>) {
    let (gateway, events) = mid_answer(without_spares(Site::with(provider), provider.name), provider);
    let processes = gateway.cli_processes();
    assert!(!processes.is_empty() && !gateway.call_directories().is_empty());
    (gateway, events, processes)
}

/// `processes` were listed beforehand, because an orphan is no longer the runner's descendant.
#[track_caller]
fn assert_nothing_left(gateway: &Gateway, processes: &[Process]) {
    wait_until("the processes to end", || {
        !processes.iter().any(Process::is_alive) && gateway.cli_processes().is_empty()
    });
    wait_until("the call directories to go", || gateway.call_directories().is_empty());
}

#[track_caller]
fn assert_recovers(gateway: &Gateway, provider: &Provider, processes: &[Process]) {
    assert_nothing_left(gateway, processes);
    wait_until("the daemons to be well", || gateway.owner.get("/health").status == 200);
    assert_eq!(gateway.owner.chat(&chat(provider.model, "hi")).answer(), "ok");
}

fn a_finished_call_leaves_nothing(provider: &Provider) {
    let (gateway, events, processes) = mid_call(provider);
    gateway.vendor.release();
    assert!(events.finish().done);
    assert_nothing_left(&gateway, &processes);
}

fn a_disconnect_leaves_nothing(provider: &Provider) {
    let (gateway, events, processes) = mid_call(provider);
    drop(events);
    assert_recovers(&gateway, provider, &processes);

    let plain = gateway.owner.dial(&chat(provider.model, HELD));
    wait_until("the plain call to reach the vendor", || gateway.vendor.requests().len() == 3);
    let processes = gateway.cli_processes();
    drop(plain);
    assert_recovers(&gateway, provider, &processes);
}

fn a_timeout_is_a_504_and_leaves_nothing(provider: &Provider) {
    let site = Site::with(provider).configure_provider(provider.name, json!({"timeout_s": 5}));
    let gateway = without_spares(site, provider.name).up();
    gateway.owner.chat(&chat(provider.model, HELD)).assert_error(504, "timeout");
    assert_recovers(&gateway, provider, &[]);
}

fn a_killed_frontend_leaves_nothing(provider: &Provider) {
    let (gateway, _events, processes) = mid_call(provider);
    gateway.daemon("capitoline-frontend").signal(Signal::SIGKILL);
    assert_recovers(&gateway, provider, &processes);
}

fn a_killed_runner_fails_the_stream_and_leaves_nothing(provider: &Provider) {
    let (gateway, events, processes) = mid_call(provider);
    gateway.daemon("capitoline-runner").signal(Signal::SIGKILL);
    events.finish().assert_error("cli_crashed");
    assert_recovers(&gateway, provider, &processes);
}

fn a_dead_spare_costs_no_error(provider: &Provider) {
    let gateway = Site::with(provider).up();
    for process in spare(&gateway) {
        process.signal(Signal::SIGKILL);
    }
    assert_eq!(gateway.owner.chat(&chat(provider.model, "hi")).answer(), "ok");
}

/// The CLI under the only keeper, once start-up has left nothing but one spare.
fn spare(gateway: &Gateway) -> Vec<Process> {
    let runner = gateway.daemon("capitoline-runner");
    wait_for("one spare", || match &runner.children()[..] {
        [keeper] => Some(keeper.children()).filter(|cli| !cli.is_empty()),
        _ => None,
    })
}

#[test]
fn a_spare_serves_one_call_and_is_replaced() {
    let gateway = site().up();
    let first = spare(&gateway);
    assert_serves(&gateway.owner);
    wait_until("the spare to end", || !first.iter().any(Process::is_alive));
    assert_ne!(spare(&gateway)[0].pid(), first[0].pid());
}

#[test]
fn a_cli_and_its_child_that_ignore_sigterm_are_killed_even_if_the_runner_dies() {
    for runner_dies in [false, true] {
        let gateway = without_spares(probe::site(), PROVIDER_ID).up();
        assert_nothing_left(&gateway, &[]);
        let call = gateway.owner.dial(&Act::Linger.request());
        let processes = wait_for("the probe and its child", || {
            Some(gateway.cli_processes()).filter(|all| all.iter().filter(|process| process.runs("probe")).count() == 2)
        });
        if runner_dies {
            gateway.daemon("capitoline-runner").signal(Signal::SIGKILL);
        }
        drop(call);
        assert_nothing_left(&gateway, &processes);
    }
}
