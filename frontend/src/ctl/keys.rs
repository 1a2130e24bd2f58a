//! `capctl keys`.

use reqwest::Method;
use serde::{Deserialize, Serialize};

use super::{
    Client, Outcome,
    terminal::{self, Format},
};
use crate::{auth::NewKey, store::keys::Key, time};

const KEYS: [&str; 3] = ["v1", "admin", "keys"];

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a key, and print it this once
    Create {
        name: String,
        /// Keys of one project share its records and its turn in the queue [default: the key's name]
        #[arg(long)]
        project: Option<String>,
        /// Let it use /v1/admin and see every project
        #[arg(long)]
        admin: bool,
        /// Let it use a borrowed login, which shows the model your email address
        #[arg(long)]
        owner: bool,
        /// When it stops working: a date, an instant, or a time from now such as 30d
        #[arg(long, value_name = "WHEN")]
        expires: Option<String>,
        /// The only models that it may ask, such as 'claude-*,capitoline'
        #[arg(long, value_name = "PATTERNS", value_delimiter = ',')]
        models: Option<Vec<String>>,
        /// The most model calls that it may make in a UTC day
        #[arg(long, value_name = "CALLS")]
        daily_limit: Option<u32>,
    },
    /// Show the keys, without their secrets
    List(Format),
    /// End a key at once
    Revoke { name: String },
}

#[derive(Serialize, Deserialize)]
pub struct Listing {
    pub keys: Vec<Key>,
}

pub async fn run(client: &Client, command: Command) -> Outcome {
    match command {
        Command::Create { name, project, admin, owner, expires, models, daily_limit } => {
            let from_now = |seconds| time::from_seconds(capitoline_host::now() + i64::from(seconds)).to_string();
            let expires_at = expires.map(|when| time::parse_span(&when).map_or(when, from_now));
            terminal::print(
                &create(client, &NewKey { name, project, admin, owner, expires_at, models, daily_limit }).await?,
            )
        }
        Command::List(format) => {
            let listing = list(client).await?;
            format.print(&listing, &show(&listing.keys))
        }
        Command::Revoke { name } => {
            client.send(client.request(Method::DELETE, &[&KEYS[..], &[&name]].concat())).await?;
            terminal::print(&format!("Revoked {name}."))
        }
    }
}

/// Gives the secret.
pub async fn create(client: &Client, new: &NewKey) -> Outcome<String> {
    #[derive(Deserialize)]
    struct Created {
        key: String,
    }
    Ok(client.json::<Created>(client.request(Method::POST, &KEYS).json(new)).await?.key)
}

pub async fn list(client: &Client) -> Outcome<Listing> {
    client.get(&KEYS).await
}

fn show(keys: &[Key]) -> String {
    if keys.is_empty() {
        return "There are no keys. `capctl keys create NAME` makes one.".into();
    }
    let day = |at: jiff::Timestamp| at.strftime("%F").to_string();
    let rows = keys.iter().map(|key| {
        let role =
            [(key.admin, "admin"), (key.owner, "owner")].into_iter().find(|(is, _)| *is).map_or("user", |role| role.1);
        let state = match (key.revoked_at, key.limits.expires_at) {
            (Some(at), _) => format!("revoked {}", day(at)),
            (_, Some(at)) if at.as_second() <= capitoline_host::now() => format!("expired {}", day(at)),
            (_, Some(at)) => format!("live until {}", day(at)),
            _ => "live".into(),
        };
        let models = key.limits.models.as_ref().map_or("all".into(), |models| models.join(","));
        let daily = key.limits.daily_limit.map_or("-".into(), |limit| limit.to_string());
        [key.name.clone(), key.project.clone(), role.into(), models, daily, day(key.created_at), state]
    });
    terminal::table(["NAME", "PROJECT", "ROLE", "MODELS", "CALLS A DAY", "CREATED", "STATE"], rows)
}
