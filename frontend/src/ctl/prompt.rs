//! A prompt, from the command line and from stdin.

use std::io::{self, IsTerminal};

use capitoline_config::text;
use capitoline_host::Context;

use super::Outcome;

/// The words of the command line, then whatever is piped in.
pub fn read(words: &[String]) -> Outcome<String> {
    let typed = if words == ["-"] { String::new() } else { words.join(" ") };
    if io::stdin().is_terminal() {
        if !typed.is_empty() {
            return Ok(typed);
        }
        eprintln!("Type the prompt, then press Ctrl-D.");
    }
    let piped = text::read(io::stdin()).cannot("read stdin as text")?;
    let pieces = [typed.as_str(), &piped];
    Ok(pieces.into_iter().filter(|piece| !piece.is_empty()).collect::<Vec<_>>().join("\n\n"))
}
