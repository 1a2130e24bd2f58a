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

#[cfg(test)]
mod properties {
    use capitoline_properties::check;

    use super::*;

    #[test]
    fn a_quoted_value_is_read_back_as_it_was() {
        check(500, |draw| {
            let (mut text, mut expected) = (String::new(), BTreeMap::new());
            for name in draw.list(4, |draw| draw.pick(&["A", "b_1", "export"])) {
                let (lead, quote) = (draw.pick(&["", "export ", "# A=1\n\n  "]), draw.pick(&['"', '\'']));
                let (value, end) = (draw.text().replace(['\n', quote], ""), draw.pick(&["\n", "\r\n", " # 'so'\n"]));
                text += &format!("{lead}{name}={quote}{value}{quote}{end}");
                expected.insert(name.into(), value);
            }
            assert_eq!(parse(&text), Ok(expected), "{text:?}");

            draw.damage_text(&mut text);
            assert!(parse(&text).err().is_none_or(|line| (1..=text.lines().count()).contains(&line)), "{text:?}");
        });
    }
}
