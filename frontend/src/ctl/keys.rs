//! `capctl keys`.

use reqwest::Method;
use serde::{Deserialize, Serialize};

use super::{
    Client, Outcome,
    terminal::{self, Format},
};
use crate::{auth::NewKey, store::keys::Key};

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
        Command::Create { name, project, admin, owner } => {
            terminal::print(&create(client, &NewKey { name, project, admin, owner }).await?)
        }
        Command::List(Format { json: true }) => terminal::print_json(&list(client).await?),
        Command::List(_) => terminal::print(&show(&list(client).await?.keys)),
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
    client.json(client.request(Method::GET, &KEYS)).await
}

fn show(keys: &[Key]) -> String {
    if keys.is_empty() {
        return "There are no keys. `capctl keys create NAME` makes one.".into();
    }
    let day = |at: jiff::Timestamp| at.strftime("%F").to_string();
    let rows = keys.iter().map(|key| {
        let role =
            [(key.admin, "admin"), (key.owner, "owner")].into_iter().find(|(is, _)| *is).map_or("user", |role| role.1);
        let state = key.revoked_at.map_or("live".into(), |at| format!("revoked {}", day(at)));
        [key.name.clone(), key.project.clone(), role.into(), day(key.created_at), state]
    });
    terminal::table(["NAME", "PROJECT", "ROLE", "CREATED", "STATE"], rows)
}
