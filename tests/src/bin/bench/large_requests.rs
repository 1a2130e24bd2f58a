//! A request of the usual size and one of ten times that, each to a new gateway: the time, and the daemons' memory.

use std::time::Duration;

use capitoline_tests::harness::providers::{api, claude};
use capitoline_tests::harness::{Gateway, Provider, Site};
use serde_json::json;

use crate::idle_memory::daemons;
use crate::question::Interface::{Chat, Consult, McpAsk, Messages, Responses, Unstored};
use crate::question::{Question, picture, words};
use crate::race::{Pace, is_wanted, race};
use crate::store::{roomy, store_chain};
use crate::tables::{growth_heading, growth_row};
use crate::wire::Wire;

const SCALES: [usize; 2] = [1, 10];

pub fn run() {
    println!("Copies are the growth of a daemon's peak memory, over the size of the question as a chat request");
    let copies = format!("{:>17}{:>15}", "frontend copies", "runner copies");
    println!("{}{:>16}{:>14}{copies}", growth_heading("the usual size"), "directly, ms", "MB");
    let histories = SCALES.map(|scale| history(100 * scale, 100));
    let heavy = SCALES.map(|scale| history(100 * scale, 2000));
    let answers = SCALES.map(|scale| Question { stream: true, ..Question::answered_in(2000 * scale) });
    let texts = SCALES.map(|scale| Question::of(words(200_000 * scale)));
    let images = [280, 885].map(|side| Question { images: vec![picture(side); 8], ..Question::of("hi") });
    let all = [Chat, Responses, Messages, Unstored, McpAsk, Consult];
    for (what, questions, interfaces) in [
        ("100 turns", &histories, &all[..4]),
        ("2 MB in 100 turns", &heavy, &all[..3]),
        ("2 MB of text", &texts, &all),
        ("2 MB in 8 images", &images, &all[..5]),
        ("a stream of 2000 words", &answers, &all[..3]),
    ] {
        for &interface in interfaces {
            measure(&format!("{interface}: {what}"), &api::PROVIDER, questions, |gateway, question| {
                question.through(interface, &gateway.owner, api::PROVIDER.model)
            });
        }
    }
    let chains = SCALES.map(|scale| history(200 * scale, 100));
    measure("Responses: a stored chain of 100", &api::PROVIDER, &chains, continue_chain);
    let texts = SCALES.map(|scale| Question::of(words(20_000 * scale)));
    measure("chat: 200 kB of text, to Claude Code", &claude::PROVIDER, &texts, |gateway, question| {
        question.through(Chat, &gateway.owner, claude::PROVIDER.model)
    });
}

fn history(turns: usize, length: usize) -> Question {
    Question { history: vec![words(length); turns], ..Question::of("hi") }
}

/// Stores as many turns as the question's history has.
fn continue_chain(gateway: &Gateway, question: &Question) -> Wire {
    let last = store_chain(gateway, &gateway.owner, (question.history.len() / 2).max(1));
    let next = json!({"model": api::PROVIDER.model, "input": "[[say:ok]]", "previous_response_id": last});
    Wire::post(&gateway.owner, "/v1/responses", &next).expecting(r#""status":"completed""#)
}

struct Lane {
    through: Wire,
    direct: Wire,
    peaks_before: [f64; 2],
    gateway: Gateway,
}

impl Lane {
    fn new(provider: &Provider, question: &Question, send: impl Fn(&Gateway, &Question) -> Wire) -> Self {
        let gateway =
            roomy(Site::with(provider)).configure(json!({"consult": {"vendors": {"openai": [provider.model]}}})).up();
        // The pages of code that this interface runs are no copy of anything.
        send(&gateway, &Question::of("hi")).time();
        let (mut through, peaks_before) = (send(&gateway, question), daemons(&gateway, "VmHWM"));
        gateway.vendor.forget_requests();
        through.time();
        question.assert_arrived(&gateway);
        Self { through, direct: question.directly(&gateway.vendor), peaks_before, gateway }
    }

    fn megabytes(&self) -> f64 {
        self.direct.bytes() as f64 / 1e6
    }

    fn copies(&self, daemon: usize) -> f64 {
        (daemons(&self.gateway, "VmHWM")[daemon] - self.peaks_before[daemon]) / self.megabytes()
    }
}

fn measure(label: &str, provider: &Provider, questions: &[Question; 2], send: impl Fn(&Gateway, &Question) -> Wire) {
    if !is_wanted(label) {
        return;
    }
    let [mut a, mut b] = questions.each_ref().map(|question| Lane::new(provider, question, &send));
    // A CLI's next spare needs longer to start than an answer's remains need to be freed.
    let settle = Duration::from_millis(if provider.name == api::PROVIDER.name { 10 } else { 300 });
    let (near, far) = (&a.gateway.vendor, &b.gateway.vendor);
    let [usual, tenfold, direct, direct_tenfold] = race(
        Pace::within(1, settle),
        [&mut || a.through.call(near), &mut || b.through.call(far), &mut || a.direct.call(near), &mut || {
            b.direct.call(far)
        }],
    );
    let direct = format!("{:.1}, {:.1}", direct.median(), direct_tenfold.median());
    let sizes = format!("{:.2}, {:.1}", a.megabytes(), b.megabytes());
    let [frontend, runner] = [0, 1].map(|daemon| format!("{:.1}, {:.1}", a.copies(daemon), b.copies(daemon)));
    println!("{}{direct:>16}{sizes:>14}{frontend:>17}{runner:>15}", growth_row(label, &usual, &tenfold));
}
