//! `capctl config`.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use capitoline_config::{Config, Council, Layout, Source};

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

pub fn check(layout: impl Fn() -> io::Result<Layout>, file: Option<&Path>, json: bool) -> Outcome {
    let base = Source::from_env(Config::BASE_VARIABLE)?;
    let overlay = match file {
        Some(file) => Some(Source::read(file)?),
        None => layout()?.overlay()?,
    };
    let names: Vec<String> = base.iter().chain(&overlay).map(|source| source.name().into()).collect();
    let config = Config::layered(base, overlay)?;
    for (problem, cure) in doubts(&config) {
        writeln!(io::stderr(), "warning: {problem}; {cure}")?;
    }
    if json {
        return terminal::print_json(&config);
    }
    let files = if names.is_empty() { "the default, with no overlay".into() } else { names.join(" + ") };
    terminal::print(&format!("The configuration is valid: {files}"))
}

/// What the daemons accept, though it is hardly what the owner meant, with its cure.
pub fn doubts(config: &Config) -> impl Iterator<Item = (String, String)> {
    config.enabled_councils().filter(|(_, council)| bars_every_judge(council, config)).map(|(name, _)| {
        let problem = format!(
            "each judge of the council {name} is a seat's first choice, and a model that answered may not judge"
        );
        (problem, format!("add another model to council.{name}.judge.chain, or set judge_allow_member to true"))
    })
}

/// As far as the configuration shows it. What an alias or a pattern stands for is known only to a running gateway.
fn bars_every_judge(council: &Council, config: &Config) -> bool {
    let lineage =
        |name: &str| config.providers.values().find_map(|provider| provider.models.get(name)?.lineage.as_ref());
    let same =
        |one: &String, other: &String| one == other || lineage(one).is_some_and(|own| Some(own) == lineage(other));
    let sits = |judge: &String| council.seats.iter().any(|seat| same(&seat.chain[0], judge));
    !council.judge_allow_member && council.judge.chain.iter().all(sits)
}
