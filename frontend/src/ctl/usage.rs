//! `capctl usage`.

use reqwest::Method;

use super::{
    Client, Outcome,
    terminal::{self, Format, table},
};
use crate::store::reports::{Report, Totals};

#[derive(clap::Args)]
pub struct Arguments {
    /// How far back to count
    #[arg(long, default_value_t = 7, value_parser = clap::value_parser!(u32).range(1..))]
    days: u32,
    #[command(flatten)]
    format: Format,
}

pub async fn run(client: &Client, Arguments { days, format }: Arguments) -> Outcome {
    let report: Report =
        client.json(client.request_with(Method::GET, &["v1", "usage"], &[("days", &days.to_string())])).await?;
    if format.json {
        return terminal::print_json(&report);
    }
    let span = if days == 1 { "the last day".into() } else { format!("the last {days} days") };
    if report.usage.is_empty() {
        return terminal::print(&format!("No call was made in {span}."));
    }
    let projects = table(
        ["PROJECT", "CALLS", "INPUT", "CACHED", "OUTPUT", "REASONING", "AT LIST PRICE"],
        report.usage.iter().map(project),
    );
    let callers = report
        .callers
        .iter()
        .map(|it| [it.caller.clone(), it.calls.to_string(), it.input_tokens.to_string(), it.output_tokens.to_string()]);
    let models = report.models.iter().map(|it| {
        [
            it.model.clone(),
            it.cli_model_id.clone().unwrap_or("-".into()),
            it.calls.to_string(),
            it.last_at.strftime("%F %R UTC").to_string(),
        ]
    });
    let (callers, models) = (
        table(["CALLER", "CALLS", "INPUT", "OUTPUT + REASONING"], callers),
        table(["MODEL", "ANSWERED AS", "CALLS", "LAST"], models),
    );
    terminal::print(&format!("Calls and tokens in {span}\n\n{projects}\n\n{callers}\n\n{models}"))
}

fn project((name, totals): (&String, &Totals)) -> [String; 7] {
    let price = match (totals.usd, totals.unpriced_calls) {
        (None, _) => "no price known".into(),
        (Some(usd), 0) => format!("${usd:.4}"),
        (Some(usd), unpriced) => format!("${usd:.4} + {unpriced} unpriced"),
    };
    let [calls, input, cached, output, reasoning] =
        [totals.calls, totals.input, totals.cached, totals.output, totals.reasoning].map(|count| count.to_string());
    [name.clone(), calls, input, cached, output, reasoning, price]
}
