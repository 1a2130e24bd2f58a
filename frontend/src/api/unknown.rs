//! The fields of a request that the gateway does not know, nested ones too.

use std::collections::HashMap;

use serde_ignored::Path;
use serde_json::value::RawValue;

use crate::error::{ApiError, Code, excerpt};

/// The most that a request may have. They are all named in a header.
const MOST: usize = 64;
/// Nothing that reaches a model lies deeper, and each level costs a pass over the body.
const DEEPEST: usize = 5;

/// Nested fields that SDKs always send, or copy from an earlier answer, and that ask for nothing.
const ECHOES: &[&str] = &[
    "annotations",
    "caller",
    "citations",
    "data",
    "encrypted_content",
    "id",
    "index",
    "logprobs",
    "media_type",
    "name",
    "parsed",
    "parsed_arguments",
    "parsed_output",
    "phase",
    "provider_specific_fields",
    "signature",
    "status",
    "strict",
    "summary",
    "thinking",
    "type",
];

/// Each field as the keys that lead to it. The items of a list share theirs.
#[derive(Default)]
pub struct Unknown(Vec<Vec<String>>);

impl Unknown {
    pub fn note(&mut self, path: &Path<'_>) {
        let Path::Map { parent, key } = path else { return };
        if self.0.len() > MOST || (!matches!(parent, Path::Root) && ECHOES.contains(&key.as_str())) {
            return;
        }
        let keys = keys(path);
        if keys.len() <= DEEPEST && !self.0.iter().any(|known| *known == keys) {
            self.0.push(keys.into_iter().map(String::from).collect());
        }
    }

    /// Such as `messages.images`, less those that are empty wherever `body` has them.
    pub fn names(self, body: &[u8]) -> Result<Vec<String>, ApiError> {
        if self.0.len() > MOST {
            return Err(Code::BadRequest.because(format!("the request has over {MOST} unknown fields")));
        }
        let mut filled = vec![false; self.0.len()];
        if !self.0.is_empty() {
            let paths: Vec<_> = self.0.iter().map(Vec::as_slice).enumerate().collect();
            mark_filled(body, &paths, &mut filled);
        }
        let named = self.0.iter().zip(filled).filter(|(_, filled)| *filled);
        Ok(named.map(|(keys, _)| excerpt(&keys.join("."), 64)).collect())
    }
}

fn keys<'a>(path: &'a Path<'a>) -> Vec<&'a str> {
    match path {
        Path::Root => Vec::new(),
        Path::Map { parent, key } => {
            let mut keys = keys(parent);
            keys.push(key);
            keys
        }
        Path::Seq { parent, .. }
        | Path::Some { parent }
        | Path::NewtypeStruct { parent }
        | Path::NewtypeVariant { parent } => keys(parent),
    }
}

/// `paths` has the place of each field in `filled`, and the keys that lead to it from `json`.
fn mark_filled(json: &[u8], paths: &[(usize, &[String])], filled: &mut [bool]) {
    type Object<'a> = HashMap<String, &'a RawValue>;
    let items: Vec<&RawValue> =
        if json.starts_with(b"[") { serde_json::from_slice(json).unwrap_or_default() } else { Vec::new() };
    let objects = items.iter().map(|item| item.get().as_bytes()).chain([json]);
    let objects = objects.filter(|json| json.trim_ascii_start().starts_with(b"{"));
    for (key, value) in objects.flat_map(|json| serde_json::from_slice::<Object<'_>>(json).unwrap_or_default()) {
        let mut deeper = Vec::new();
        for &(place, keys) in paths {
            match keys {
                [last] if *last == key => filled[place] |= !is_empty(value),
                [first, rest @ ..] if *first == key => deeper.push((place, rest)),
                _ => {}
            }
        }
        if !deeper.is_empty() {
            mark_filled(value.get().as_bytes(), &deeper, filled);
        }
    }
}

/// Null, false, or a string, list or map with nothing in it.
pub fn is_empty(value: &RawValue) -> bool {
    let text = value.get();
    let hollow = text.starts_with(['[', '{']) && text[1..text.len() - 1].trim().is_empty();
    hollow || matches!(text, "null" | "false" | "\"\"")
}
