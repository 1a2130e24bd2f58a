//! Black-box tests: a real client, the real daemons, a real confined CLI, and the stand-in as its vendor.
//!
//! They are one binary, because each further one would be linked on every build.

#![cfg(test)]

/// Runs each of the named functions, which take a `&Provider`, as one test for each of the providers.
macro_rules! on_providers {
    ($providers:tt: $($test:ident),+ $(,)?) => {
        $(on_providers!($test $providers);)+
    };
    ($test:ident [$($provider:ident),+]) => {
        mod $test {
            $(#[test]
            fn $provider() {
                super::$test(&capitoline_tests::harness::providers::$provider::PROVIDER);
            })+
        }
    };
}

macro_rules! on_every_provider {
    ($($test:ident),+ $(,)?) => {
        on_providers!([claude, codex, gemini, antigravity, api]: $($test),+);
    };
}

macro_rules! on_every_cli {
    ($($test:ident),+ $(,)?) => {
        on_providers!([claude, codex, gemini, antigravity]: $($test),+);
    };
}

mod access;
mod admin;
mod antigravity;
mod backup;
mod callers;
mod capctl;
mod chat;
mod claude;
mod cleanup;
mod clients;
mod codex;
mod config;
mod console;
mod content;
mod cors;
mod council;
mod council_losses;
mod daemons;
mod dialects;
mod doctor;
mod email;
mod failures;
mod fixtures;
mod gemini;
mod heartbeats;
mod host;
mod install;
mod jobs;
mod limits;
mod lockdown;
mod mcp;
mod mcp_clients;
mod measure;
mod messages;
mod models;
mod notifications;
mod open_mode;
mod openapi;
mod package;
mod pauses;
mod priming;
mod public_check;
mod queue;
mod requests;
mod responses;
mod sandbox;
mod schemas;
mod sdk;
mod servers;
mod smoke;
mod soak;
mod stopping;
mod tools;
mod treatment;
mod up;
mod usage;
mod wire;

/// For tests of the gateway itself, where any provider would do.
mod common {
    use capitoline_tests::harness::providers::claude::PROVIDER;
    pub use capitoline_tests::harness::*;
    use serde_json::Value;

    pub const MODEL: &str = PROVIDER.model;
    pub const PROVIDER_ID: &str = PROVIDER.name;
    /// A prompt whose answer stops after `one `, until the stand-in is released.
    pub const HELD: &str = "[[say:one two]][[hold:1]]";

    pub fn site() -> Site {
        Site::with(&PROVIDER)
    }

    pub fn ask(prompt: &str) -> Value {
        chat(MODEL, prompt)
    }

    pub fn ask_with(prompt: &str, fields: Value) -> Value {
        merged(ask(prompt), fields)
    }

    #[track_caller]
    pub fn assert_serves(client: &Client) {
        assert_eq!(client.chat(&ask("hi")).answer(), "ok");
    }

    /// Starts a stream, and returns once the CLI is in the middle of its answer.
    pub fn held_stream(client: &Client, model: &str) -> Events {
        let mut events = client.stream(&chat(model, HELD));
        events.read_until(|seen| seen.text() == "one ");
        events
    }
}
