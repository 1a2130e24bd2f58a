//! Asking a model for JSON, and finding it in the reply.

use serde_json::{Value, json};

pub fn strict_object(properties: &Value) -> Value {
    let required: Vec<_> = properties.as_object().into_iter().flat_map(|fields| fields.keys()).collect();
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}

/// The last object, or list of objects, that stands in `text`, whatever is around it.
pub fn last_json(mut text: &str) -> Option<Value> {
    let mut last = None;
    while let Some(start) = text.find(['{', '[']) {
        let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter();
        let found = values.next()?;
        text = &text[start + if found.is_ok() { values.byte_offset() } else { 1 }..];
        match found {
            Ok(value) if has_fields(&value) => last = Some(value),
            // The last one was cut short, and an earlier one does not stand for it.
            Err(error) if error.is_eof() && text.contains('"') => last = None,
            _ => {}
        }
    }
    last
}

/// Prose has brackets too, as in "See [1]."
fn has_fields(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_fields),
        _ => value.as_object().is_some_and(|fields| !fields.is_empty()),
    }
}
