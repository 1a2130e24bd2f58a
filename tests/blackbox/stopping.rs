//! How calls and daemons end when they are asked to, or must.

use nix::sys::signal::Signal;

use crate::common::*;

#[test]
fn an_answer_under_way_outlives_a_request_to_stop() {
    for daemon in [None, Some("capitoline-runner")] {
        let gateway = site().configure(serde_json::json!({"server": {"drain_s": PATIENCE.as_secs()}})).up();
        let events = held_stream(&gateway.owner, MODEL);
        daemon.map_or(gateway.up.process(), |name| gateway.daemon(name)).signal(Signal::SIGTERM);
        gateway.vendor.release();
        assert_eq!(events.finish().text(), "one two");
    }
}

#[test]
fn up_gives_up_on_a_daemon_that_can_no_longer_start() {
    let gateway = Site::bare().up();
    gateway.write("overlay.yaml", "sever: {}");
    gateway.daemon("capitoline-frontend").signal(Signal::SIGKILL);
    wait_until("up to give up", || gateway.up.stderr().contains("capitoline-frontend could not start"));
}
