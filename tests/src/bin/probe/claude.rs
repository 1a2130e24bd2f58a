//! Just enough of Claude Code's stream-json dialect for the runner to take the probe for it.

use std::io::{self, Write};
use std::net::TcpStream;

use capitoline_tests::harness::probe::{Falter, WARNED};
use nix::sys::signal::{SigSet, Signal};
use serde_json::{Value, json};

use crate::acts;

pub fn serve() -> io::Result<()> {
    for line in io::stdin().lines() {
        let message: Value = serde_json::from_str(&line?)?;
        match message["type"].as_str() {
            Some("control_request") => acknowledge(&message["request_id"]),
            Some("user") if text(&message["message"]["content"]).contains("lockdown-proof") => rehearse(&message)?,
            Some("user") => act(text(&message["message"]["content"]))?,
            _ => {}
        }
    }
    Ok(())
}

fn act(prompt: &str) -> io::Result<()> {
    let Ok(Falter { text, stop_reason }) = serde_json::from_str(prompt) else {
        answer(&acts::outcome(prompt), "end_turn");
        return Ok(());
    };
    let sigterm = SigSet::from(Signal::SIGTERM);
    sigterm.thread_block()?;
    answer(&text, &stop_reason);
    sigterm.wait()?;
    let login = std::env::var("CLAUDE_CONFIG_DIR").map_err(io::Error::other)?;
    std::fs::write(format!("{login}/{WARNED}"), "")
}

/// Passes the lockdown proof, by sending the vendor the prompt and nothing else.
fn rehearse(message: &Value) -> io::Result<()> {
    let url = std::env::var("ANTHROPIC_BASE_URL").map_err(io::Error::other)?;
    let body = message.to_string();
    let mut vendor = TcpStream::connect(url.trim_start_matches("http://"))?;
    write!(vendor, "POST /v1/messages HTTP/1.1\r\nhost: vendor\r\ncontent-length: {}\r\n\r\n{body}", body.len())?;
    io::copy(&mut vendor, &mut io::sink()).map(drop)
}

fn text(content: &Value) -> &str {
    content.as_str().or(content[0]["text"].as_str()).unwrap_or_default()
}

fn acknowledge(request_id: &Value) {
    let models = json!([{"value": "haiku", "resolvedModel": "probe", "supportedEffortLevels": ["medium"]}]);
    let response = json!({"subtype": "success", "request_id": request_id, "response": {"models": models}});
    println!("{}", json!({"type": "control_response", "response": response}));
}

fn answer(text: &str, stop_reason: &str) {
    let usage = json!({"input_tokens": 1, "output_tokens": 1});
    let events = [
        json!({"type": "message_start", "message": {"model": "probe", "usage": usage}}),
        json!({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}),
        json!({"type": "message_stop"}),
    ];
    for event in events {
        println!("{}", json!({"type": "stream_event", "event": event}));
    }
    println!("{}", json!({"type": "result", "subtype": "success", "is_error": false, "num_turns": 1, "usage": usage}));
}
