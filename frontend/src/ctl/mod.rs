//! `capctl`: runs the gateway, and talks to a running one over its admin socket.

mod ask;
mod backup;
mod callers;
mod chat;
mod client;
mod config;
mod consult;
mod council;
mod doctor;
mod greeting;
mod image;
mod keys;
mod measure;
mod models;
mod outcome;
mod pause;
mod programs;
mod prompt;
mod smoke;
mod status;
mod systemd;
mod terminal;
mod up;
mod usage;
mod written;

use std::{path::PathBuf, process::ExitCode};

use capitoline_config::Layout;
use clap::{Parser, Subcommand};

use client::{Client, runtime};
use outcome::Outcome;

/// Runs and manages the Capitoline gateway.
#[derive(Parser)]
#[command(name = "capctl", version)]
pub struct Arguments {
    /// The state directory [default: the installed package's, else $XDG_STATE_HOME/capitoline]
    #[arg(long, global = true)]
    dir: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run both daemons in the foreground, as this user
    Up {
        /// Serve callers on this host with no key
        #[arg(long)]
        open: bool,
    },
    /// Sign in to a provider with its CLI's own procedure
    Login { provider: String },
    /// Write a verified backup of the databases, even while the gateway runs
    Backup(backup::Arguments),
    /// Replace the databases of a stopped gateway with a backup's
    Restore { file: PathBuf },
    /// Check the host, the daemons and each provider, and give the cure for each fault
    Doctor(terminal::Format),
    /// Check the configuration
    #[command(subcommand)]
    Config(config::Command),
    #[command(flatten)]
    Remote(Remote),
}

/// The commands that need a running gateway.
#[derive(Subcommand)]
enum Remote {
    /// Create, list and revoke keys
    #[command(subcommand)]
    Keys(keys::Command),
    /// Name the people and service tokens that Cloudflare Access admits
    #[command(subcommand)]
    Callers(callers::Command),
    /// Show each provider's state and remaining quota
    Status(terminal::Format),
    /// Make one real call to each signed-in provider, with its cheapest text model
    Smoke(terminal::Format),
    /// Ask a model or a council, and stream its answer
    Ask(ask::Arguments),
    /// Ask several vendors, or have them check claims, as a stored job
    Consult(consult::Arguments),
    /// List, show, cancel, retry and delete jobs
    Jobs(consult::jobs::Arguments),
    /// Print every job whole, as lines of JSON
    Export(consult::jobs::Since),
    /// Score councils and models on a file of questions with known answers
    Measure(measure::Arguments),
    /// Make an image, and save it
    Image(image::Arguments),
    /// List the models that can answer now
    Models(terminal::Format),
    /// Show calls, tokens and their list price
    Usage(usage::Arguments),
    /// Stop sending calls to a provider or a model
    Pause(pause::Arguments),
    /// Lift the pauses of a provider or a model
    Resume { target: String },
}

pub fn main() -> Outcome<ExitCode> {
    let Arguments { dir, command } = Arguments::parse();
    let layout = || Layout::find(dir.as_deref());
    let outcome = match command {
        Command::Up { open } => up::run(&Layout::new(dir.as_deref())?, open),
        Command::Doctor(format) => runtime()?.block_on(doctor::run(&layout()?, format)),
        Command::Login { provider } => programs::login(&layout()?, &provider),
        Command::Backup(arguments) => backup::backup(&layout()?, &arguments),
        Command::Restore { file } => backup::restore(&layout()?, &file),
        Command::Config(config::Command::Check { file, json }) => config::check(layout, file.as_deref(), json),
        Command::Remote(command) => runtime()?.block_on(remote(&Client::new(&layout()?)?, command)),
    };
    match outcome {
        // Whoever reads the output, such as `head`, has had enough.
        Err(error) if terminal::is_closed_pipe(&*error) => Ok(ExitCode::SUCCESS),
        outcome => outcome.map(|()| ExitCode::SUCCESS),
    }
}

async fn remote(client: &Client, command: Remote) -> Outcome {
    match command {
        Remote::Keys(command) => keys::run(client, command).await,
        Remote::Callers(command) => callers::run(client, command).await,
        Remote::Status(format) => status::run(client, format).await,
        Remote::Smoke(format) => smoke::run(client, format).await,
        Remote::Image(arguments) => image::run(client, arguments).await,
        Remote::Models(format) => models::run(client, format).await,
        Remote::Usage(arguments) => usage::run(client, arguments).await,
        Remote::Pause(arguments) => pause::pause(client, arguments).await,
        Remote::Resume { target } => pause::resume(client, &target).await,
        Remote::Ask(arguments) => ask::run(client, arguments).await,
        Remote::Consult(arguments) => consult::run(client, arguments).await,
        Remote::Jobs(arguments) => consult::jobs::run(client, arguments).await,
        Remote::Export(since) => consult::jobs::export(client, since).await,
        Remote::Measure(arguments) => measure::run(client, arguments).await,
    }
}
