//! A file of claims: one on each line, a JSON list, or one JSON claim after another.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::ctl::{Outcome, terminal, written};

pub fn read<Claim: DeserializeOwned>(path: &Path) -> Outcome<Vec<Claim>> {
    let (name, text) = (path.display(), written::read(path)?);
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let claims = parse(&text, &extension);
    let claim = |(number, item)| serde_json::from_value(item).map_err(|error| format!("claim {number}: {error}"));
    let claims = claims.and_then(|items| (1..).zip(items).map(claim).collect::<Result<_, _>>());
    Ok(claims.map_err(|problem| terminal::inert(&format!("{name}: {problem}")))?)
}

fn parse(text: &str, extension: &str) -> Result<Vec<Value>, String> {
    let opening: String = text.chars().filter(|c| !c.is_whitespace()).take(2).collect();
    let claims = if text.contains('\0') {
        return Err("it is not UTF-8 text; save it as that".into());
    } else if ["csv", "tsv"].contains(&extension) {
        return Err("a table is not read; save the column of claims as a .txt file, with one on each line".into());
    } else if extension.contains("json") || ["{\"", "[\"", "[{", "[]"].contains(&opening.as_str()) {
        json(text)?
    } else {
        lines(text)
    };
    if claims.is_empty() { Err("it holds no claim".into()) } else { Ok(claims) }
}

fn json(text: &str) -> Result<Vec<Value>, String> {
    let values: Result<Vec<Value>, _> = serde_json::Deserializer::from_str(text).into_iter().collect();
    let items =
        values.map_err(|error| format!("it is not valid JSON: {error}"))?.into_iter().flat_map(|value| match value {
            Value::Array(items) => items,
            Value::Object(fields) if fields.len() == 1 && fields.get("claims").is_some_and(Value::is_array) => {
                fields["claims"].as_array().cloned().unwrap_or_default()
            }
            item => vec![item],
        });
    Ok(items.collect())
}

/// Blank lines, headings and bullets are not claims.
fn lines(text: &str) -> Vec<Value> {
    let is_heading = |line: &&str| line.starts_with('#') && line.trim_start_matches('#').starts_with(' ');
    let lines = text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty() && !is_heading(line));
    let bare = lines.map(|line| ["- ", "* ", "• "].iter().find_map(|it| line.strip_prefix(it)).unwrap_or(line));
    bare.map(|claim| claim.trim().into()).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_form_gives_the_same_claims() {
        let forms =
            ["# Title\r\n\r\n- [1] a\r\n-1 < 0\r\n", r#"["[1] a", "-1 < 0"]"#, r#"{"claims":["[1] a","-1 < 0"]}"#];
        for form in forms.into_iter().chain(["[1] a\n-1 < 0"]) {
            assert_eq!(json!(parse(form, "txt").unwrap()), json!(["[1] a", "-1 < 0"]), "{form}");
        }
    }

    #[test]
    fn broken_json_is_never_read_as_lines() {
        assert!(parse("[\n  \"a\",\n]", "txt").unwrap_err().contains("line 3"));
        assert!(parse("{\"claim\":\"a\"}\nb", "").unwrap_err().contains("line 2"));
    }
}

#[cfg(test)]
mod properties {
    use capitoline_properties::check;
    use serde_json::json;

    use super::*;

    #[test]
    fn claims_are_read_back_from_every_form_of_file() {
        check(500, |draw| {
            let claim = |_| format!("It is {}so.", draw.text().replace(['\n', '\r', '\0'], ""));
            let claims: Vec<_> = (0..3).map(claim).collect();
            let line = |claim| {
                format!("{}{claim} {}", draw.pick(&["", "- ", " * ", "## A title\n"]), draw.pick(&["\n", "\r\n\r\n"]))
            };
            let forms = [
                claims.iter().map(line).collect(),
                claims.iter().map(|claim| format!("{}\n", json!([claim]))).collect(),
                draw.written(&json!(claims)),
                draw.written(&json!({ "claims": claims })),
            ];
            let mut text = draw.pick(&forms);
            assert_eq!(parse(&text, "txt").map(Value::from), Ok(json!(claims)), "{text}");

            draw.damage_text(&mut text);
            assert_ne!(parse(&text, draw.pick(&["txt", "json"])), Ok(Vec::new()), "{text}");
        });
    }
}
