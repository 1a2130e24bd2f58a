//! `capctl callers`.

use reqwest::Method;

use super::{
    Client, Outcome,
    terminal::{self, Format},
};
use crate::{api::admin::callers::Listing, auth::NewBinding, store::bindings::Binding};

const CALLERS: [&str; 3] = ["v1", "admin", "callers"];

#[derive(clap::Subcommand)]
pub enum Command {
    /// Give an identity a caller's name and a project
    Bind {
        /// An email address, or a service token's client id
        id: String,
        name: String,
        /// It shares the records of this project's keys [default: the name]
        #[arg(long)]
        project: Option<String>,
    },
    /// Show the identities that are bound
    List(Format),
    /// Put an identity back in a project of its own; only Cloudflare can shut it out
    Unbind { id: String },
}

pub async fn run(client: &Client, command: Command) -> Outcome {
    match command {
        Command::Bind { id, name, project } => {
            let request = client.request(Method::POST, &CALLERS).json(&NewBinding { id, name, project });
            let Binding { id, name, project } = client.json(request).await?;
            terminal::print(&format!("{id} is now {name}, in the project {project}."))
        }
        Command::List(format) => show(client.get(&CALLERS).await?, format),
        Command::Unbind { id } => {
            client.send(client.request(Method::DELETE, &[&CALLERS[..], &[&id]].concat())).await?;
            terminal::print(&format!("Unbound {id}. While Access admits it, it is served in a project of its own."))
        }
    }
}

fn show(listing: Listing, format: Format) -> Outcome {
    if format.json {
        terminal::print_json(&listing)
    } else if listing.callers.is_empty() {
        terminal::print("No identity is bound. `capctl callers bind ID NAME` binds one.")
    } else {
        let rows = listing.callers.into_iter().map(|Binding { id, name, project }| [id, name, project]);
        terminal::print(&terminal::table(["IDENTITY", "NAME", "PROJECT"], rows))
    }
}
