//! The rules of OpenAI's strict mode, in which Codex sends every answer's schema.

use serde_json::Value;

use crate::standin::json::items;

const REFUSED: &[&str] =
    &["allOf", "oneOf", "not", "if", "default", "prefixItems", "patternProperties", "propertyNames", "uniqueItems"];

pub fn is_strict(node: &Value) -> bool {
    let Some(fields) = node.as_object() else { return false };
    let table = |key| node[key].as_object().into_iter().flatten();
    let closed = node["additionalProperties"] == false
        && node["properties"].is_object()
        && table("properties").all(|(name, _)| items(&node["required"]).any(|required| required == name));
    let whole = match node["type"].as_str() {
        _ if fields.contains_key("$ref") => fields.len() == 1,
        Some("object") => closed,
        Some("array") => fields.contains_key("items"),
        _ => fields.contains_key("type") || fields.contains_key("anyOf"),
    };
    let named = ["properties", "$defs", "definitions"].into_iter().flat_map(table).map(|(_, child)| child);
    let mut below = named.chain(items(&node["anyOf"])).chain(node.get("items"));
    whole && !REFUSED.iter().any(|key| fields.contains_key(*key)) && below.all(is_strict)
}
