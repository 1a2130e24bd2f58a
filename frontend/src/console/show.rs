//! Numbers, times and messages as people read them.

use std::borrow::Borrow;

use askama::filters::{Html, Safe, escape};
use jiff::Timestamp;

use crate::{
    deliberate::consult::Mode,
    jobs::{State, Summary},
    time,
};

pub const ONE_MODEL: &str = "One model";

/// `12,345`, and from a million `1.2M`.
pub fn count(number: impl Borrow<i64>) -> String {
    match *number.borrow() {
        n @ ..1000 => n.to_string(),
        n @ ..1_000_000 => format!("{},{:03}", n / 1000, n % 1000),
        n @ ..1_000_000_000 => format!("{:.1}M", n as f64 / 1e6),
        n => format!("{:.1}B", n as f64 / 1e9),
    }
}

pub fn plural(number: impl Borrow<i64>, noun: &str) -> String {
    format!("{} {noun}{}", count(number.borrow()), if *number.borrow() == 1 { "" } else { "s" })
}

/// What has no price is never shown as free.
pub fn usd(price: impl Borrow<Option<f64>>) -> String {
    match *price.borrow() {
        None => "unpriced".into(),
        Some(usd) if usd >= 1000.0 => format!("${}", count(usd.round() as i64)),
        Some(usd) if usd >= 0.1 || usd == 0.0 => format!("${usd:.2}"),
        Some(usd) if usd >= 0.001 => format!("${usd:.3}"),
        Some(_) => "<$0.001".into(),
    }
}

/// A sentence to follow a sum of prices, if it needs one.
pub fn unpriced(calls: impl TryInto<i64>) -> String {
    match calls.try_into().unwrap_or(i64::MAX) {
        0 => String::new(),
        calls => format!("The sum leaves out {} with no list price.", plural(calls, "call")),
    }
}

pub fn duration(ms: impl Borrow<i64>) -> String {
    match *ms.borrow() {
        ms @ ..1000 => format!("{ms} ms"),
        ms @ ..60_000 => format!("{:.1} s", ms as f64 / 1000.0),
        ms @ ..3_600_000 => format!("{} min {} s", ms / 60_000, ms / 1000 % 60),
        ms => time::span(ms / 1000),
    }
}

/// `in 2 h 5 min` or `3 min ago`, with the instant as its tooltip.
pub fn when(at: impl Borrow<Timestamp>) -> Safe<String> {
    let at = time::from_seconds(at.borrow().as_second());
    let words = match at.as_second() - capitoline_host::now_ms() / 1000 {
        ahead @ 1.. => format!("in {}", time::span(ahead)),
        -59..=0 => "just now".into(),
        behind => format!("{} ago", time::span(-behind)),
    };
    Safe(format!(r#"<time datetime="{at}" title="{at}">{words}</time>"#))
}

/// One of the gateway's own messages, in which a command stands between backticks.
pub fn message(text: &str) -> Safe<String> {
    let parts = text.split('`').enumerate().map(|(at, part)| {
        let Ok(part) = escape(part, Html);
        if at % 2 == 1 { format!("<code>{part}</code>") } else { part.to_string() }
    });
    Safe(parts.collect())
}

/// An SVG length.
pub fn percent(part: f64, whole: f64) -> String {
    format!("{:.2}%", if whole > 0.0 { (part / whole).clamp(0.0, 1.0) * 100.0 } else { 0.0 })
}

/// `signed out` for `signed_out`.
pub fn words(name: &str) -> String {
    name.replace('_', " ")
}

/// A question to one model is stored as a fanout with one seat.
pub fn mode(job: &Summary) -> &'static str {
    if job.mode == Mode::Fanout && job.effective.vendors.len() == 1 { ONE_MODEL } else { job.mode.into() }
}

pub fn state(state: impl Borrow<State>) -> Safe<String> {
    let tone = match state.borrow() {
        State::Queued | State::Cancelled => "plain",
        State::Running => "busy",
        State::Done => "good",
        State::Interrupted => "warn",
        State::Error => "bad",
    };
    Safe(format!(r#"<span class="pill {tone}">{}</span>"#, state.borrow()))
}
