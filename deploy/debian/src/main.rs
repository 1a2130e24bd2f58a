//! `capitoline-manual DIR` writes the man pages and shell completions there, from the commands' own definitions.

use std::{error::Error, path::PathBuf};

use capitoline_frontend::{ctl, daemon};
use clap::CommandFactory;
use clap_complete::Shell;

fn main() -> Result<(), Box<dyn Error>> {
    let dir = PathBuf::from(std::env::args_os().nth(1).ok_or("usage: capitoline-manual DIR")?);
    std::fs::create_dir_all(&dir)?;
    for command in [ctl::Arguments::command(), daemon::Arguments::command(), capitoline_runner::Arguments::command()] {
        clap_mangen::generate_to(command, &dir)?;
    }
    for shell in [Shell::Bash, Shell::Fish, Shell::Zsh] {
        clap_complete::generate_to(shell, &mut ctl::Arguments::command(), "capctl", &dir)?;
    }
    Ok(())
}
