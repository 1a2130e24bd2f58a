//! What only Codex has: its logins and their refresh, its catalog, its quota windows and its images.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::thread;

use capitoline_proto::{Call, Delta, Finish, Output, Prompt, Reply};
use capitoline_tests::harness::providers::codex::{self, LOGIN_FILE, PROVIDER};
use capitoline_tests::standin::codex::{DRAWING, USED_BEFORE_ANY_CALL, login};
use capitoline_tests::standin::{INPUT_TOKENS, SHORT_WINDOW_USED};
use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::common::{self, Client, Gateway, Site, chat, held_stream, merged, wait_until};
use crate::wire;

const KEY: &str = "sk-made-up-for-tests";

fn with(settings: Value) -> Site {
    Site::with(&PROVIDER).configure_provider("codex", settings)
}

#[track_caller]
fn assert_serves(client: &Client) {
    assert_eq!(client.chat(&chat(PROVIDER.model, "hi")).answer(), "ok");
}

fn account(site: &Site) -> Value {
    Client::new(&site.vendor.url()).get("/account").json()
}

/// A call over the runner's socket: its deltas, and how it finished.
fn call(gateway: &Gateway, prompt: Prompt) -> (Vec<Delta>, Finish) {
    let call = Call { prompt: prompt.into(), ..wire::hi("codex", PROVIDER.cli_model) };
    let replies = wire::exchange(gateway, &wire::encode(call));
    let Some(&Reply::End(Ok(finish))) = replies.last() else { panic!("{replies:?}") };
    assert!(replies.iter().any(|reply| matches!(reply, Reply::Usage { tokens, .. } if tokens.input == INPUT_TOKENS)));
    let delta = |reply| if let Reply::Delta(delta) = reply { Some(delta) } else { None };
    (replies.into_iter().filter_map(delta).collect(), finish)
}

#[test]
fn a_single_use_token_survives_six_calls_at_once_and_the_cancellation_of_the_one_that_renews_it() {
    let gateway = with(json!({"spares": 7})).up();
    wait_until("the spares to be warm", || account(&gateway)["threads"] == 7);
    Client::new(&gateway.vendor.url()).begin("/account/expire", &"");
    let first = gateway.owner.dial(&chat(PROVIDER.model, "hi"));
    wait_until("the token to be redeemed", || account(&gateway)["refreshes"] == 1);
    thread::scope(|scope| {
        for _ in 0..6 {
            let client = gateway.owner.clone();
            scope.spawn(move || assert_serves(&client));
        }
        drop(first);
        assert_eq!(gateway.usage_rows(1)[0]["outcome"], "cancelled");
        // The first call's refusal, and then one for each of the six, which now all want a new token.
        wait_until("every call to be refused", || account(&gateway)["refusedCalls"] == 7);
        gateway.vendor.release();
    });
    assert_eq!(gateway.usage_rows(7).len(), 7, "no call should have needed a second attempt");

    let gateway = gateway.stop(Signal::SIGTERM).up();
    assert_serves(&gateway.new_caller(&["later"]));
    assert_eq!((&account(&gateway)["refreshes"], &account(&gateway)["revoked"]), (&json!(1), &json!(false)));
}

#[test]
fn a_token_that_ran_out_while_the_gateway_was_down_is_refreshed_once() {
    let site = with(json!({"spares": 6}));
    site.write(LOGIN_FILE, &login(1).to_string());
    let gateway = site.up();
    thread::scope(|scope| {
        for client in vec![gateway.owner.clone(); 6] {
            scope.spawn(move || assert_serves(&client));
        }
    });
    assert_eq!((&account(&gateway)["refreshes"], &account(&gateway)["revoked"]), (&json!(1), &json!(false)));
}

#[test]
fn a_key_serves_from_an_env_file_or_a_login_and_draws_nothing() {
    let from_file = with(json!({"env_file": "codex.env"}));
    from_file.write("codex.env", &format!("OPENAI_API_KEY={KEY}\n"));
    let from_login = with(json!({}));
    from_login.write(LOGIN_FILE, &json!({"OPENAI_API_KEY": KEY}).to_string());
    for site in [from_file, from_login] {
        let gateway = site.up();
        assert_serves(&gateway.owner);
        assert_eq!(gateway.vendor.only_request().headers["authorization"], format!("Bearer {KEY}"));
        let drawing = Prompt { output: Output::Image, ..Prompt::of("a dot") };
        let drawing = Call { prompt: drawing.into(), ..wire::hi("codex", PROVIDER.cli_model) };
        wire::assert_refused(&wire::exchange(&gateway, &wire::encode(drawing)));
        gateway.owner.chat(&chat(PROVIDER.model, "[[fail:model]]")).assert_error(404, "unknown_model");
        gateway.owner.chat(&chat("codex-gpt-5.5", "[[fail:quota]]")).assert_error(429, "rate_limited");
    }
}

#[test]
fn a_signed_out_codex_serves_once_there_is_a_login() {
    let gateway = codex::signed_out(Site::bare()).up();
    assert!(gateway.up.stdout().contains("login codex"));
    gateway.owner.chat(&chat(PROVIDER.model, "hi")).assert_error(503, "auth_expired");
    gateway.write(LOGIN_FILE, &login(u32::MAX).to_string());
    gateway.wait_for_provider("codex", "state", "ok");
    assert_serves(&gateway.owner);
}

#[test]
fn a_borrowed_home_gives_its_login_and_nothing_else() {
    let site = codex::signed_out(Site::bare());
    site.write("home/.codex/auth.json", &login(u32::MAX).to_string());
    site.write("home/.codex/AGENTS.md", "private notes");
    site.write("home/.codex/config.toml", "developer_instructions = 'private notes'");
    let gateway = site.up();
    assert!(gateway.up.stdout().contains(".codex"), "up should say that it borrows the login");
    assert_serves(&gateway.new_caller(&["guest"]));
    assert!(!gateway.vendor.only_request().body.to_string().contains("private notes"));
}

#[test]
fn login_asks_for_a_device_code_and_a_failure_keeps_the_old_login() {
    let site = with(json!({}));
    // The stand-in is the proxy, and tunnels nothing.
    site.capctl(&["login", "codex"]).assert_complains(&["device", "did not finish"]);
    assert!(site.path(LOGIN_FILE).exists());
}

#[test]
fn login_puts_what_the_cli_saved_in_place() {
    let site = with(json!({}));
    let script = site.write("bin/codex", "#!/bin/sh\necho \"$*\" > \"$CODEX_HOME/auth.json\"\n");
    fs::set_permissions(&script, Permissions::from_mode(0o700)).unwrap();
    let site = site.configure_provider("codex", json!({"binary": script}));
    site.capctl(&["login", "codex"]).output();
    assert_eq!(fs::read_to_string(site.path(LOGIN_FILE)).unwrap(), "login --device-auth\n");
}

#[test]
fn the_plans_own_models_are_served_by_the_native_binary_at_the_nearest_effort() {
    let gateway = with(json!({})).up();
    let request = merged(chat("codex-gpt-6-astra", "hi"), json!({"reasoning_effort": "max"}));
    gateway.owner.chat(&request).ok();
    let prompt = &gateway.vendor.only_request().prompt;
    assert_eq!((prompt.model.as_str(), prompt.effort.as_deref()), ("gpt-6-astra", Some("high")));
    gateway.owner.chat(&chat("codex-internal", "hi")).assert_error(404, "unknown_model");

    let _held = held_stream(&gateway.owner, PROVIDER.model);
    let processes = gateway.cli_processes();
    assert!(
        processes.iter().any(|process| process.runs("codex")) && !processes.iter().any(|process| process.runs("node"))
    );
}

#[test]
fn quota_windows_come_from_the_check_and_then_from_each_call() {
    let gateway = with(json!({})).up();
    let short = || gateway.provider("codex")["windows"][0].clone();
    assert_eq!((&short()["name"], &short()["used"]), (&json!("five_hour"), &json!(USED_BEFORE_ANY_CALL)));
    assert_serves(&gateway.owner);
    wait_until("the call's window", || short()["used"] == SHORT_WINDOW_USED);
}

#[test]
fn a_codex_made_to_offer_a_tool_is_unsafe_and_serves_nothing() {
    let gateway = with(json!({"cli_settings": {"tools": {"update_plan": {"enabled": true}}}})).up();
    gateway.wait_for_provider("codex", "state", "unsafe");
    assert_eq!(gateway.owner.chat(&chat(PROVIDER.model, "hi")).status, 503);
    assert!(gateway.vendor.requests().is_empty());
}

#[test]
fn a_refusal_whose_words_codex_drops_is_still_a_refusal() {
    let gateway = with(json!({})).up();
    let completion = gateway.owner.chat(&chat(PROVIDER.model, "[[say:]][[fail:refusal]]")).ok();
    assert_eq!(completion["choices"][0]["finish_reason"], "content_filter");
}

#[test]
fn an_image_comes_with_none_of_the_models_words() {
    let gateway = with(json!({})).up();
    let prompt = Prompt { output: Output::Image, ..Prompt::of("[[think:hm]][[say:Here it is.]]") };
    assert_eq!(call(&gateway, prompt), (vec![Delta::Image(DRAWING.into())], Finish::Stop));
    assert_eq!(gateway.vendor.requests()[0].prompt.tools, ["imagegen"]);

    let draw =
        |prompt| -> common::Reply { gateway.owner.begin("/v1/images/generations", &json!({"prompt": prompt})).into() };
    let drawn = draw("a dot").ok();
    let size = format!("{}x{}", drawn["capitoline"]["width"], drawn["capitoline"]["height"]);
    assert_eq!([&drawn["data"][0]["b64_json"], &drawn["output_format"], &drawn["size"]], [DRAWING, "png", &size]);
    let refused = draw("[[say:I will not.]][[fail:refusal]]");
    assert!(refused.status == 400 && !refused.json().to_string().contains("I will not"), "{refused:#?}");
}
