//! `capctl pause` and `capctl resume`.

use reqwest::Method;

use super::{Client, Outcome, terminal};
use crate::{
    api::admin::pauses::{Listing, NewPause},
    store::pauses::Pause,
    time,
};

const PAUSES: [&str; 3] = ["v1", "admin", "pauses"];

#[derive(clap::Args)]
pub struct Arguments {
    /// A provider or a model
    target: String,
    /// Such as 90m or 2d [default: until `capctl resume`]
    #[arg(long = "for", value_name = "TIME", value_parser = time::parse_span)]
    seconds: Option<u32>,
}

pub async fn pause(client: &Client, Arguments { target, seconds }: Arguments) -> Outcome {
    let pause: Pause = client.json(client.request(Method::POST, &PAUSES).json(&NewPause { target, seconds })).await?;
    terminal::print(&format!("{pause}."))
}

pub async fn resume(client: &Client, target: &str) -> Outcome {
    let lifted: Listing = client.json(client.request(Method::DELETE, &[&PAUSES[..], &[target]].concat())).await?;
    let standing: Listing = client.get(&PAUSES).await?;
    let done = if lifted.pauses.is_empty() {
        format!("{target} had no pause of its own.")
    } else {
        format!("Resumed {target}.")
    };
    terminal::print(&standing.pauses.iter().fold(done, |text, pause| format!("{text}\nStill, {pause}.")))
}
