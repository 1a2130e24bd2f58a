//! A consultation's likely cost at list prices. Nobody knows how long a model will think, so it is a range.

use capitoline_config::Prices;
use capitoline_proto::{Effort, Part, Tokens};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::dispatch::Route;

const BYTES_PER_TOKEN: u64 = 4;
/// The visible tokens of a short answer, and of a long one.
const ANSWER: [u64; 2] = [300, 4000];

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Estimate {
    /// Of the calls that have a price; both are null if no call has.
    pub usd_low: Option<f64>,
    pub usd_high: Option<f64>,
    pub calls: usize,
    pub unpriced_calls: usize,
    /// Its date.
    pub rate_card: String,
}

pub enum Call<'a> {
    First(&'a Route),
    /// It reads the question and the first round's answers.
    Second(&'a Route),
}

pub fn estimate(prices: &Prices, calls: &[Call]) -> Estimate {
    let first: Vec<_> =
        calls.iter().filter_map(|call| if let Call::First(it) = call { Some(*it) } else { None }).collect();
    let question = first.first().map_or(0, |route| size(route));
    let priced = |answer: u64, thinks: bool| {
        let each = calls.iter().filter_map(|call| {
            let (route, input) = match call {
                Call::First(route) => (route, question),
                Call::Second(route) => (route, question + answer * first.len() as u64),
            };
            let output = answer + if thinks { thinking(route.effort) } else { 0 };
            let output = output.min(route.prompt.sampling.max_tokens.map_or(u64::MAX, u64::from));
            Some(prices.rate(&route.model.vendor_id)?.usd(Tokens { input, output, ..Tokens::default() }))
        });
        each.collect::<Vec<_>>()
    };
    let sum = |each: &[f64]| (!each.is_empty()).then(|| (each.iter().sum::<f64>() * 1e6).round() / 1e6);
    let (low, high) = (priced(ANSWER[0], false), priced(ANSWER[1], true));
    let (usd_low, usd_high, unpriced_calls) = (sum(&low), sum(&high), calls.len() - low.len());
    Estimate { usd_low, usd_high, calls: calls.len(), unpriced_calls, rate_card: prices.date.clone() }
}

fn size(route: &Route) -> u64 {
    let texts = route.prompt.parts().map(|part| if let Part::Text(text) = part { text.len() } else { 0 });
    ((texts.sum::<usize>() + route.prompt.system.len()) as u64).div_ceil(BYTES_PER_TOKEN)
}

/// The tokens of a long think.
fn thinking(effort: Option<Effort>) -> u64 {
    match effort.unwrap_or_default() {
        Effort::Low => 2000,
        Effort::Medium => 8000,
        Effort::High => 24_000,
        _ => 60_000,
    }
}
