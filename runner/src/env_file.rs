//! `NAME=value` lines, as people write them for a shell or for systemd. Nothing is expanded.

use std::{collections::BTreeMap, path::Path};

use capitoline_config::text;

pub fn read(path: &Path) -> Result<BTreeMap<String, String>, String> {
    let text = text::read_file(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    // The line itself may hold a secret, so only its number is given.
    parse(&text).map_err(|line| format!("{}, line {line}: expected NAME=value", path.display()))
}

fn parse(text: &str) -> Result<BTreeMap<String, String>, usize> {
    let lines = (1..).zip(text.lines().map(str::trim));
    let settings = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    settings.map(|(number, line)| variable(line).ok_or(number)).collect()
}

fn variable(line: &str) -> Option<(String, String)> {
    let (name, value) = line.strip_prefix("export ").unwrap_or(line).split_once('=')?;
    let (name, value) = (name.trim(), value.trim());
    let value = match value.chars().next() {
        Some(quote @ ('"' | '\'')) => value[1..].split_once(quote)?.0,
        _ => value.split(" #").next()?.trim_end(),
    };
    let named = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    named.then(|| (name.into(), value.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_spellings_give_the_same_value() {
        let file = "\u{feff}# keys\r\nA=x=$y\r\n\r\nexport B = \"x=$y\" # new\r\nC='x=$y'\nD=x=$y # old";
        let variables = parse(&text::read(file.as_bytes()).unwrap()).unwrap();
        assert_eq!(variables.values().collect::<Vec<_>>(), ["x=$y"; 4]);
    }

    #[test]
    fn a_bad_line_is_named_by_its_number() {
        assert_eq!(parse("A=1\nsk-secret\n"), Err(2));
        assert_eq!(parse("A=\"open\n"), Err(1));
    }
}
