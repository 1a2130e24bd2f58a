//! `capctl`: runs the gateway, and talks to a running one over its admin socket.

mod ask;
mod backup;
mod callers;
mod client;
mod consult;
mod council;
mod doctor;
mod greeting;
mod image;
mod keys;
mod measure;
mod models;
mod pause;
mod smoke;
mod status;
mod systemd;
mod terminal;
mod up;
mod usage;

use std::{
    error::Error,
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{self, ExitCode},
};

use capitoline_config::{Config, Layout, Source};
use capitoline_host::Context;
use clap::{Parser, Subcommand};

use client::Client;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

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
    Config(ConfigCommand),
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

#[derive(Subcommand)]
enum ConfigCommand {
    /// Load the configuration as the daemons would, and report the first mistake
    Check {
        /// The overlay to check [default: $CAPITOLINE_OVERLAY, else the installed package's]
        file: Option<PathBuf>,
        /// Print the merged configuration as JSON
        #[arg(long)]
        json: bool,
    },
}

pub fn main() -> Outcome<ExitCode> {
    let Arguments { dir, command } = Arguments::parse();
    let layout = || Layout::find(dir.as_deref());
    let outcome = match command {
        Command::Up { open } => up::run(&Layout::new(dir.as_deref())?, open),
        Command::Doctor(format) => runtime()?.block_on(doctor::run(&layout()?, format)),
        Command::Login { provider } => login(&layout()?, &provider),
        Command::Backup(arguments) => backup::backup(&layout()?, &arguments),
        Command::Restore { file } => backup::restore(&layout()?, &file),
        Command::Config(ConfigCommand::Check { file, json }) => check_config(layout, file.as_deref(), json),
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

fn runtime() -> std::io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}

/// One of the daemons, which are installed beside `capctl`.
fn daemon(name: &str, layout: &Layout) -> Outcome<process::Command> {
    static SELF: std::sync::LazyLock<Option<PathBuf>> = std::sync::LazyLock::new(|| std::env::current_exe().ok());
    // Looked up once: after an upgrade, the kernel's name for this program ends in " (deleted)".
    let mut command = process::Command::new(SELF.as_ref().ok_or("cannot find capctl's own path")?.with_file_name(name));
    command.arg("--dir").arg(layout.root());
    Ok(command)
}

/// The runner knows the CLIs, and the frontend must never see a login.
fn login(layout: &Layout, provider: &str) -> Outcome {
    let mut login = daemon("capitoline-runner", layout)?;
    login.args(["login", "--", provider]);
    if layout.is_system() {
        login = systemd::as_runner(&login)?;
    }
    Ok(Err(login.exec()).cannot(format_args!("run {}", login.get_program().display()))?)
}

fn check_config(layout: impl Fn() -> std::io::Result<Layout>, file: Option<&Path>, json: bool) -> Outcome {
    let base = Source::from_env(Config::BASE_VARIABLE)?;
    let overlay = match file {
        Some(file) => Some(Source::read(file)?),
        None => layout()?.overlay()?,
    };
    let names: Vec<String> = base.iter().chain(&overlay).map(|source| source.name().into()).collect();
    let config = Config::layered(base, overlay)?;
    if json {
        return terminal::print_json(&config);
    }
    let files = if names.is_empty() { "the default, with no overlay".into() } else { names.join(" + ") };
    terminal::print(&format!("The configuration is valid: {files}"))
}
