//! The runner's socket, spoken to as a broken frontend would.

use std::io::{ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;

use capitoline_proto::{Call, Failure, MAX_FRAME, Prompt, Reader, Reply, Request, VERSION, Writer};
use futures_util::FutureExt;
use serde_json::json;

use crate::common::{Daemon, PATIENCE, PROVIDER_ID, Site, assert_serves, site, wait_for};

pub fn hi(provider: &str, model: &str) -> Call {
    Call {
        for_owner: false,
        request_id: "wire".into(),
        provider: provider.into(),
        model: model.into(),
        effort: None,
        timeout_ms: 60_000,
        prompt: Prompt::of("hi").into(),
    }
}

fn call(provider: &str, model: &str) -> Vec<u8> {
    encode(hi(provider, model))
}

pub fn encode(call: Call) -> Vec<u8> {
    let mut bytes = Vec::new();
    Writer::request(&mut bytes, &Request::Call(call.into())).now_or_never().unwrap().unwrap();
    bytes
}

fn valid_call() -> Vec<u8> {
    call(PROVIDER_ID, "haiku")
}

/// Sends bytes, keeps its own side open, and returns the replies once the runner hangs up.
pub fn exchange(site: &Site, bytes: &[u8]) -> Vec<Reply> {
    let mut socket = wait_for("the runner's socket", || UnixStream::connect(site.path("state/run/runner.sock")).ok());
    socket.set_read_timeout(Some(PATIENCE)).unwrap();
    let mut received = Vec::new();
    if let Err(error) = socket.write_all(bytes).and_then(|()| socket.read_to_end(&mut received)) {
        assert!(matches!(error.kind(), ErrorKind::BrokenPipe | ErrorKind::ConnectionReset), "{error}");
    }
    let mut frames = Reader::new(&received[..]);
    std::iter::from_fn(|| frames.next().now_or_never()?.ok()).collect()
}

#[track_caller]
pub fn assert_refused(replies: &[Reply]) {
    assert!(matches!(replies, [] | [Reply::End(Err(Failure::Invalid(_) | Failure::UnknownModel))]), "{replies:?}");
}

#[test]
fn a_malformed_oversized_or_wrong_version_frame_is_refused_and_the_runner_lives_on() {
    let gateway = site().up();
    let runner = gateway.daemon("capitoline-runner");
    let frame =
        |length: usize, payload: &[u8]| [&VERSION.to_be_bytes(), &(length as u32).to_be_bytes(), payload].concat();
    let wrong_version = [&(VERSION + 1).to_be_bytes(), &valid_call()[4..]].concat();
    let huge_string = frame(10, &[0, 253, 255, 255, 255, 255, 255, 255, 255, 127]);
    for bytes in [wrong_version, frame(4, b"junk"), frame(0, b""), frame(MAX_FRAME + 1, b""), huge_string] {
        assert_refused(&exchange(&gateway, &bytes));
    }
    assert!(gateway.vendor.requests().is_empty() && runner.is_alive());
    assert_serves(&gateway.owner);
}

#[test]
fn the_runner_checks_a_call_for_itself() {
    let gateway = site().up();
    for (provider, model) in [("../claude", "haiku"), (PROVIDER_ID, "--tools=default"), (PROVIDER_ID, "")] {
        assert_refused(&exchange(&gateway, &call(provider, model)));
    }
    assert!(gateway.vendor.requests().is_empty());
}

#[test]
fn only_the_frontends_user_is_served() {
    let site = site();
    let runner = Daemon::start(&mut site.daemon_command("capitoline-runner"));
    assert!(matches!(exchange(&site, &valid_call()).last(), Some(Reply::End(Ok(_)))));
    drop(runner);

    let site = site.configure(json!({"runner": {"frontend_user": "daemon"}}));
    let runner = Daemon::start(&mut site.daemon_command("capitoline-runner"));
    assert_refused(&exchange(&site, &valid_call()));
    assert_refused(&exchange(&site, &valid_call()));
    assert!(runner.process().is_alive());
    site.vendor.only_request();
}
