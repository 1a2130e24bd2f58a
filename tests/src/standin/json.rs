//! Picking the JSON of a request apart.

use serde_json::Value;

pub fn texts(content: &Value) -> Vec<String> {
    match content {
        Value::String(text) => vec![text.clone()],
        _ => blocks(content, "text").map(|block| string(&block["text"])).collect(),
    }
}

pub fn blocks<'a>(content: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    items(content).filter(move |block| block["type"] == kind)
}

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

/// What Anthropic and OpenAI demand of the root of a tool's schema, and of an answer's.
pub fn is_plain_object(schema: &Value) -> bool {
    schema["type"] == "object" && ["anyOf", "oneOf", "allOf"].iter().all(|key| schema.get(key).is_none())
}
