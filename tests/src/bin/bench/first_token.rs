//! The time from sending a prompt to the first word of the answer. The stand-in answers at once.

use std::io::{BufRead, BufReader, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use capitoline_proto::Prompt;
use capitoline_tests::harness::{Client, Gateway, Provider, chat, merged, providers};
use serde_json::{Value, json};

use crate::direct::{Ahead, Direct, Opening};
use crate::race::{Pace, is_wanted, race, timed};
use crate::tables::{Comparison, print_table};

const PROMPT: &str = "hi";
/// The first of these calls finds a spare, and is not counted.
const BURST: u32 = 5;
const LONGEST_SPIN: Duration = Duration::from_secs(600);

/// One real CLI, behind a gateway with one spare and on its own.
struct Subject {
    model: &'static str,
    direct: Direct,
    gateway: Gateway,
}

impl Subject {
    fn each() -> impl Iterator<Item = Self> {
        wanted().map(|provider| Self::new(provider, Opening::Repeated))
    }

    fn new(provider: &Provider, opening: Opening) -> Self {
        let gateway = opening.gateway(provider);
        Self { model: provider.model, direct: Direct::new(&gateway, provider, Prompt::of(PROMPT)), gateway }
    }

    fn through_gateway(&self) -> Duration {
        first_token(&self.gateway.owner, &chat(self.model, PROMPT))
    }

    /// The gateway starts a new spare after each call, which must not run beside the next attempt.
    fn pace(&self, seconds: u64) -> Pace {
        Pace::within(seconds, self.direct.start_up() * 2)
    }
}

fn wanted() -> impl Iterator<Item = &'static Provider> {
    providers::REAL_CLIS.iter().copied().filter(|provider| is_wanted(provider.model))
}

pub fn run() {
    // For a call with no tools, only Claude Code is primed.
    let unprimed = wanted().filter(|provider| provider.name == providers::claude::PROVIDER.name);
    let unprimed = unprimed.map(|provider| (provider, Opening::New));
    for (provider, opening) in unprimed.chain(wanted().map(|provider| (provider, Opening::Repeated))) {
        let subject = Subject::new(provider, opening);
        let (pace, mut ahead) = (subject.pace(30), Ahead::new(&subject.direct, opening));
        let [through_gateway, floor, cold] =
            race(pace, [&mut || subject.through_gateway(), &mut || ahead.time(), &mut || subject.direct.cold().1]);
        println!("{}, opening: {opening:?}", subject.model);
        print_table(&[
            ("through the gateway", &through_gateway),
            ("floor: the CLI started ahead, no sandbox", &floor),
            ("cold: the CLI started for the call", &cold),
            ("gateway minus floor, round by round", &through_gateway.minus(&floor)),
        ]);
        println!("  a cold start takes {:.1} times as long as the gateway", cold.median() / through_gateway.median());
        let sizes = subject.gateway.vendor.requests().iter().map(|request| request.size).max();
        println!("  at most {} bytes reach the vendor", sizes.unwrap());
    }
}

pub fn with_busy_cores() {
    let table = Comparison::against("a cold start, with a thread spinning for each core");
    for subject in Subject::each() {
        let _spinning = spin();
        table.row(subject.model, subject.pace(12), &mut || subject.through_gateway(), &mut || subject.direct.cold().1);
    }
}

/// Until what it gives is dropped.
fn spin() -> Arc<()> {
    let (handle, began) = (Arc::new(()), Instant::now());
    for _ in 0..std::thread::available_parallelism().unwrap().get() {
        let handle = Arc::downgrade(&handle);
        std::thread::spawn(move || while handle.strong_count() > 0 && began.elapsed() < LONGEST_SPIN {});
    }
    handle
}

pub fn back_to_back() {
    let table = Comparison::against(&format!("cold starts: the mean of {} calls, each as the last ends", BURST - 1));
    let mean = |times: Vec<Duration>| times[1..].iter().sum::<Duration>() / (BURST - 1);
    for subject in Subject::each() {
        let mut through_gateway = || mean((0..BURST).map(|_| subject.through_gateway()).collect());
        let mut cold = || {
            // As behind the gateway, each process exits while the next one starts.
            let (_exiting, times): (Vec<_>, _) = (0..BURST).map(|_| subject.direct.cold()).unzip();
            mean(times)
        };
        table.row(subject.model, subject.pace(10), &mut through_gateway, &mut cold);
    }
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
