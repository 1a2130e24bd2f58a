//! Each limit refuses by its name, and no client can take more of the gateway than its share.

mod connections;
mod memory;
mod requests;

use std::io::{Read, Write};

use capitoline_tests::harness::console::Visitor;
use capitoline_tests::harness::*;
use serde_json::{Value, json};

use crate::common::HELD;
use crate::dialects::{MESSAGES, RESPONSES, post};

const CHAT: &str = "/v1/chat/completions";
const CONSULT: &str = "/v1/consult";
const MODEL: &str = providers::api::PROVIDER.model;

fn limited(limits: Value) -> Gateway {
    consult::site().configure(Value::from_iter([("limits", limits)])).up()
}

#[track_caller]
fn assert_names(message: &str, limit: &str) {
    assert!(message.contains(limit), "expected {limit} in {message:.2000}");
}

#[track_caller]
fn assert_refused(reply: &Reply, status: u16, limit: &str) {
    assert_names(&reply.body, limit);
    assert_eq!(reply.status, status, "{limit}");
}

/// Runs `work`, and asserts that neither daemon's memory grew by more than `megabytes` at any moment.
#[track_caller]
fn within_memory(gateway: &Gateway, megabytes: u64, work: impl FnOnce()) {
    let daemons = DAEMONS.map(|name| gateway.daemon(name));
    let before = daemons.each_ref().map(|daemon| daemon.kibibytes("VmRSS"));
    work();
    for (daemon, before) in daemons.iter().zip(before) {
        let grown = daemon.kibibytes("VmHWM").saturating_sub(before) >> 10;
        assert!(grown <= megabytes, "{daemon:?} grew by {grown} MB");
    }
}

/// All that the gateway sends on a connection, which it must then close.
#[track_caller]
fn last_words(mut connection: std::net::TcpStream) -> String {
    let mut words = Vec::new();
    if let Err(error) = connection.read_to_end(&mut words) {
        assert_eq!(error.kind(), std::io::ErrorKind::ConnectionReset, "the gateway should have hung up");
    }
    String::from_utf8(words).unwrap()
}
