//! `capctl config`.

use std::path::{Path, PathBuf};

use capitoline_config::{Config, Layout, Source};

use super::{Outcome, terminal};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Load the configuration as the daemons would, and report the first mistake
    Check {
        /// The overlay to check [default: $CAPITOLINE_OVERLAY, else the installed package's]
        file: Option<PathBuf>,
        /// Print the merged configuration as JSON
        #[arg(long)]
        json: bool,
    },
}

pub fn check(layout: impl Fn() -> std::io::Result<Layout>, file: Option<&Path>, json: bool) -> Outcome {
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
