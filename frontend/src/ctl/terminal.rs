//! Writing for people, or for scripts.

use std::{
    error::Error,
    io::{self, Write},
};

use comfy_table::{Table, presets};
use serde::Serialize;

use super::Outcome;

#[derive(Clone, Copy, clap::Args)]
pub struct Format {
    /// Print JSON, for scripts
    #[arg(long)]
    pub json: bool,
}

impl Format {
    pub fn print(self, value: &impl Serialize, for_people: &str) -> Outcome {
        if self.json { print_json(value) } else { print(for_people) }
    }
}

/// Shows control characters instead of letting a terminal obey them.
pub fn inert(text: &str) -> String {
    text.chars().fold(String::with_capacity(text.len()), |mut shown, c| {
        match c {
            '\r' => {}
            '\n' | '\t' => shown.push(c),
            _ if c.is_control() => shown.extend(c.escape_default()),
            _ => shown.push(c),
        }
        shown
    })
}

pub fn print(text: &str) -> Outcome {
    Ok(writeln!(io::stdout(), "{}", inert(text))?)
}

pub fn print_json(value: &impl Serialize) -> Outcome {
    Ok(writeln!(io::stdout(), "{}", serde_json::to_string_pretty(value)?)?)
}

pub fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_header(header).add_rows(rows);
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    table.trim_fmt()
}

pub fn is_closed_pipe(error: &(dyn Error + 'static)) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

#[cfg(test)]
mod tests {
    #[test]
    fn escape_sequences_are_shown_not_obeyed() {
        assert_eq!(super::inert("a\u{1b}[2J\u{9b}\r\n\té"), "a\\u{1b}[2J\\u{9b}\n\té");
    }
}
