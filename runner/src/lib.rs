//! The runner: the only process that holds the logins. It takes calls from the frontend and answers each with a
//! confined CLI.

mod backend;
mod board;
mod check;
mod conversation;
mod engine;
mod env_file;
mod files;
mod habit;
mod health;
mod installation;
mod login;
mod memory;
mod pool;
mod proof;
mod provider;
pub mod providers;
mod remote;
mod renewal;
mod replies;
mod sandbox;
mod server;
mod setup;
mod sizing;
mod spare;
mod stamp;
mod validate;

use std::{error::Error, path::PathBuf, process::ExitCode};

use capitoline_config::{Config, Layout};
use capitoline_host::cgroup::Tree;
use clap::{Parser, Subcommand};

pub use pool::Recipe;
pub use sandbox::CallDir;

/// Runs the vendors' CLIs, confined, for the Capitoline frontend.
#[derive(Parser)]
#[command(name = "capitoline-runner", version)]
pub struct Arguments {
    /// The state directory [default: $XDG_STATE_HOME/capitoline]
    #[arg(long)]
    dir: Option<PathBuf>,
    /// Started by `capctl up`: stop with it, listen on stdin too, and borrow this user's logins where the gateway has none
    #[arg(long)]
    up: bool,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Sign in to a provider, as `capctl login` does
    Login { provider: String },
    /// Run one CLI in its sandbox, and clean up after it
    #[command(hide = true)]
    Launch { plan: String },
}

/// What the runner knows before it looks at any provider.
struct Host {
    config: Config,
    layout: Layout,
    /// Started by `capctl up`.
    up: bool,
    cgroups: Option<Tree>,
}

pub fn main() -> Result<ExitCode, Box<dyn Error>> {
    let Arguments { dir, up, command } = Arguments::parse();
    let host = || {
        let layout = Layout::new(dir.as_deref())?;
        Ok::<_, Box<dyn Error>>(Host { config: layout.config()?, layout, up, cgroups: None })
    };
    match command {
        Some(Command::Launch { plan }) => return Ok(sandbox::keep(&plan)?),
        Some(Command::Login { provider }) => login::run(&host()?, &provider)?,
        None => server::run(host()?)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// How a runner would start a provider's CLI, so that the benchmark can start it with no gateway. The survey runs under
/// a keeper, so the program must hand over to [`main`] when it is started as `capitoline-runner`.
pub async fn recipe(config: Config, layout: Layout, id: &str) -> Result<Recipe, Box<dyn Error>> {
    let host = Host { config, layout, up: false, cgroups: None };
    let settings = host.config.providers.get(id).ok_or("there is no such provider")?;
    let setup = setup::Setup::new(&host, id, providers::cli(settings.kind(id)).ok_or("it has no CLI")?, settings);
    let site = setup.site().map_err(|down| down.detail)?;
    let sandbox = setup.sandbox(&setup.installation().map_err(|down| down.detail)?, &site);
    let survey = check::survey(setup.cli, sandbox.clone(), site.clone()).await.map_err(|down| down.detail)?;
    Ok(Recipe { sandbox, site, dialect: survey.dialect })
}
