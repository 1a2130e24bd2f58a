//! The only module that knows the YAML library.

use std::fmt;

use serde::de::{self, DeserializeOwned, DeserializeSeed, IgnoredAny, MapAccess, Visitor};
use serde_path_to_error::Segment;
use serde_yaml::Value;

/// What is wrong, and under which keys.
#[derive(Debug)]
pub struct Problem {
    pub keys: Vec<String>,
    pub message: String,
}

pub struct Document(Value);

impl Document {
    /// On failure, gives the line and the cause.
    pub fn parse(text: &str) -> Result<Self, (Option<usize>, String)> {
        let explain = |error: serde_yaml::Error| {
            let message = error.to_string();
            // The library points at the start of the map that holds a duplicate, not at the duplicate.
            match duplicate(&message) {
                Some(keys) => (line_of(text, &keys, 2), format!("{} is set twice; keep one", keys.join("."))),
                None => {
                    let line = error.location().map(|at| at.line());
                    line.and_then(|line| unseen_cause(text, line)).unwrap_or((line, message))
                }
            }
        };
        let mut value: Value = serde_yaml::from_str(text).map_err(explain)?;
        value.apply_merge().map_err(explain)?;
        match value {
            Value::Null | Value::Mapping(_) => Ok(Self(value)),
            _ => Err((Some(1), "expected keys and values, such as `server: { port: 8080 }`".into())),
        }
    }

    pub fn remove(&mut self, key: &str) {
        if let Value::Mapping(map) = &mut self.0 {
            map.remove(key);
        }
    }

    pub fn merge(&mut self, overlay: Self) {
        merge(&mut self.0, overlay.0);
    }

    pub fn read<T: DeserializeOwned>(self) -> Result<T, Problem> {
        serde_path_to_error::deserialize(self.0).map_err(|error| {
            let keys = error.path().iter().map_while(|segment| match segment {
                Segment::Map { key } => Some(key.clone()),
                _ => None,
            });
            Problem { keys: keys.collect(), message: suggest(crate::in_plain_words(&error.inner().to_string())) }
        })
    }
}

fn merge(base: &mut Value, overlay: Value) {
    match (base, overlay) {
        (Value::Mapping(base), Value::Mapping(overlay)) => {
            for (key, value) in overlay {
                merge(base.entry(key).or_insert(Value::Null), value);
            }
        }
        // A heading whose lines are all commented out changes nothing.
        (Value::Mapping(_), Value::Null) => {}
        (base, overlay) => *base = overlay,
    }
}

/// The keys down to the duplicate that `message` complains of.
fn duplicate(message: &str) -> Option<Vec<String>> {
    let (parents, rest) = message.split_once("duplicate entry with key \"")?;
    let parents = parents.trim_end_matches(": ").split('.').filter(|key| !key.is_empty());
    Some(parents.chain(rest.split('"').next()).map(str::to_owned).collect())
}

/// What a paste may have left on the line of a syntax error, or the one above, that the parser does not name.
fn unseen_cause(text: &str, error_line: usize) -> Option<(Option<usize>, String)> {
    (1..).zip(text.lines()).skip(error_line.saturating_sub(2)).take(2).find_map(|(number, line)| {
        let causes = [
            (line.trim_start_matches(' ').starts_with('\t'), "it is indented with a tab; use spaces"),
            (line.contains('\u{a0}'), "it holds a no-break space; retype it with plain spaces"),
            (line.starts_with("```"), "it is a Markdown fence; remove it"),
        ];
        causes.into_iter().find(|(found, _)| *found).map(|(_, cause)| (Some(number), cause.into()))
    })
}

/// Adds the likely cure to one of serde's messages.
fn suggest(message: String) -> String {
    let quoted = message.strip_prefix("invalid type: string \"").and_then(|rest| rest.split('"').next());
    if quoted.is_some_and(|text| text.parse::<f64>().is_ok() || text.parse::<bool>().is_ok()) {
        return message + "; remove the quotes";
    }
    let Some(names) = message.strip_prefix("unknown field ") else { return message };
    let mut names = names.split('`').skip(1).step_by(2);
    match names.next().and_then(|unknown| crate::nearest(unknown, names)) {
        Some(known) => format!("unknown key; the nearest known name is `{known}`"),
        None => message,
    }
}

/// The line on which the last of `keys` stands for the `nth` time, counted from 1.
pub fn line_of(text: &str, keys: &[String], nth: usize) -> Option<usize> {
    // Only errors carry a position, so the search raises one at the key.
    let error = Search { keys, nth }.deserialize(serde_yaml::Deserializer::from_str(text)).err()?;
    error.location().filter(|_| error.to_string().contains(FOUND)).map(|at| at.line())
}

const FOUND: &str = "<found>";

struct Search<'a> {
    keys: &'a [String],
    nth: usize,
}

impl<'de> DeserializeSeed<'de> for Search<'_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for Search<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<(), A::Error> {
        let Some((wanted, rest)) = self.keys.split_first() else { return Ok(()) };
        while let Some(matches) = map.next_key_seed(Key { wanted, last: rest.is_empty() && self.nth == 1 })? {
            if matches && !rest.is_empty() {
                map.next_value_seed(Search { keys: rest, nth: self.nth })?;
            } else {
                self.nth -= usize::from(matches);
                map.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }
}

struct Key<'a> {
    wanted: &'a str,
    last: bool,
}

impl<'de> DeserializeSeed<'de> for Key<'_> {
    type Value = bool;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<bool, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for Key<'_> {
    type Value = bool;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_str<E: de::Error>(self, key: &str) -> Result<bool, E> {
        if key == self.wanted && self.last { Err(E::custom(FOUND)) } else { Ok(key == self.wanted) }
    }
}
