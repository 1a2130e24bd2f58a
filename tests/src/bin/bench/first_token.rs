//! The time from sending a prompt to the first word of the answer. The stand-in answers at once.

use std::io::{BufRead, BufReader, Write};
use std::time::{Duration, Instant};

use capitoline_proto::Prompt;
use capitoline_tests::harness::{Client, Provider, Site, chat, merged, providers};
use serde_json::{Value, json};

use crate::direct::{Direct, Running};
use crate::race::{print_table, race};

/// A slower CLI gets fewer rounds, so that each takes about this long.
const BUDGET: Duration = Duration::from_secs(60);
const PROMPT: &str = "hi";

pub fn run() {
    for provider in providers::REAL_CLIS {
        measure(provider);
    }
}

fn measure(provider: &Provider) {
    let gateway = Site::with(provider).up();
    let direct = Direct::new(&gateway, provider, Prompt::of(PROMPT));
    let (mut spare, start_up) = timed(|| direct.start());

    let mut through_gateway = || first_token(&gateway.owner, &chat(provider.model, PROMPT));
    let mut floor = || ask_ahead(&mut spare, &direct);
    let mut cold = || {
        let (_running, took) = timed(|| {
            let mut running = direct.start();
            running.ask();
            running
        });
        took
    };
    let rounds = (BUDGET.div_duration_f64(start_up * 8) as usize).clamp(9, 100);
    // The gateway starts a new spare after each call, which must not run beside the next attempt.
    let [through_gateway, floor, cold] = race(rounds, start_up * 2, [&mut through_gateway, &mut floor, &mut cold]);

    println!("{}, {rounds} rounds in shuffled order", provider.model);
    print_table(&[
        ("through the gateway", &through_gateway),
        ("floor: the CLI started ahead, no sandbox", &floor),
        ("cold: the CLI started for the call", &cold),
        ("gateway minus floor, round by round", &through_gateway.minus(&floor)),
    ]);
    println!("  a cold start takes {:.1} times as long as the gateway", cold.median() / through_gateway.median());
    let sizes = gateway.vendor.requests().iter().map(|request| request.size).max();
    println!("  at most {} bytes reach the vendor", sizes.unwrap());
}

/// Asks a CLI that was started ahead, and then starts the next.
pub fn ask_ahead<'a>(spare: &mut Running<'a>, direct: &'a Direct) -> Duration {
    let ((), took) = timed(|| spare.ask());
    *spare = direct.start();
    took
}

/// A bare socket, already connected, so that no client library's time is counted.
pub fn first_token(client: &Client, request: &Value) -> Duration {
    let body = merged(request.clone(), json!({"stream": true})).to_string();
    let request = client.chat_head(body.len()) + &body;
    let connection = client.connect();
    let mut lines = BufReader::new(&connection).lines();
    let mut read_to = |mark| assert!(lines.any(|line| line.unwrap().contains(mark)), "the stream has no {mark}");
    let ((), took) = timed(|| {
        (&connection).write_all(request.as_bytes()).unwrap();
        read_to(r#""content":"ok""#);
    });
    read_to("[DONE]");
    took
}

pub fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let start = Instant::now();
    (work(), start.elapsed())
}
