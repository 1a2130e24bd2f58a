//! OpenAI's strict subset of JSON Schema, in which each object is closed and requires all its fields.

use std::collections::HashSet;

use serde_json::{Map, Value, json};

pub const DEFINITIONS: [&str; 2] = ["$defs", "definitions"];
/// The deepest nesting that the vendor takes.
const DEPTH: usize = 10;
const KEPT: &[&str] = &[
    "type",
    "title",
    "description",
    "enum",
    "const",
    "pattern",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minItems",
    "maxItems",
];
const FORMATS: &[&str] = &["date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"];
/// They say nothing to the model, or are written anew.
const DROPPED: &[&str] = &["$schema", "$id", "$comment", "discriminator", "required", "additionalProperties"];
/// They give a value a shape that the subset cannot.
const BEYOND: &[&str] = &["allOf", "prefixItems", "patternProperties", "if", "dependentSchemas", "$dynamicRef"];

/// The strict form of `node`, if it has one. A free-form object or a tuple has none.
pub fn tighten(node: &Value, depth: usize) -> Option<Value> {
    let fields = node.as_object().filter(|_| depth <= DEPTH)?;
    let (mut strict, mut notes) = (json!({}), Map::new());
    let required = required(node);
    for (key, value) in fields {
        let each = |nodes: &Vec<Value>| nodes.iter().map(|node| tighten(node, depth)).collect::<Option<Value>>();
        let (key, value) = match key.as_str() {
            "anyOf" | "oneOf" => ("anyOf", each(value.as_array()?)?),
            "allOf" if value.as_array()?.len() == 1 => ("anyOf", each(value.as_array()?)?),
            "$ref" if !is_definition(value.as_str()?) => return None,
            // A reference may have no other keyword beside it.
            "$ref" if fields.len() > 1 => ("anyOf", json!([{ "$ref": value }])),
            key @ "$ref" => (key, value.clone()),
            key @ "items" => (key, tighten(value, depth + 1)?),
            key @ "properties" => (key, map(value, |name, field| property(field, required.contains(name), depth))?),
            key if DEFINITIONS.contains(&key) => (key, map(value, |_, definition| tighten(definition, 0))?),
            key if KEPT.contains(&key) || (key == "format" && FORMATS.contains(&value.as_str()?)) => {
                (key, value.clone())
            }
            key if BEYOND.contains(&key) => return None,
            key if DROPPED.contains(&key) => continue,
            _ => {
                notes.insert(key.clone(), value.clone());
                continue;
            }
        };
        strict[key] = value;
    }
    if !notes.is_empty() {
        let description = node["description"].as_str().unwrap_or_default();
        strict["description"] = format!("{description} {}", Value::Object(notes)).trim_start().into();
    }
    complete(strict, node)
}

/// Adds what the subset demands of each kind of node.
fn complete(mut strict: Value, node: &Value) -> Option<Value> {
    if strict.get("anyOf").or(strict.get("$ref")).is_some() {
        return (node.get("properties").is_none()).then(|| {
            strict.as_object_mut().map(|fields| fields.shift_remove("type"));
            strict
        });
    }
    if strict.get("type").is_none() {
        strict["type"] = implied_type(node)?.into();
    }
    if has_type(&strict, "object") {
        let closed = node["additionalProperties"] == false;
        let names: Vec<_> = node["properties"].as_object().into_iter().flat_map(Map::keys).collect();
        let open = !closed && (names.is_empty() || node.get("additionalProperties").is_some());
        if open || required(node).into_iter().any(|name| node["properties"].get(name).is_none()) {
            return None;
        }
        strict.as_object_mut()?.entry("properties").or_insert(json!({}));
        (strict["required"], strict["additionalProperties"]) = (json!(names), false.into());
    }
    (!has_type(&strict, "array") || strict.get("items").is_some()).then_some(strict)
}

fn property(field: &Value, required: bool, depth: usize) -> Option<Value> {
    let strict = tighten(field, depth + 1)?;
    let nullable = strict["anyOf"].as_array().into_iter().flatten().chain([&strict]).any(takes_null);
    Some(if required || nullable { strict } else { json!({ "anyOf": [strict, { "type": "null" }] }) })
}

fn map(nodes: &Value, change: impl Fn(&str, &Value) -> Option<Value>) -> Option<Value> {
    nodes.as_object()?.iter().map(|(name, node)| Some((name, change(name, node)?))).collect()
}

fn implied_type(node: &Value) -> Option<&'static str> {
    let values: Vec<_> = node["enum"].as_array().into_iter().flatten().chain(node.get("const")).collect();
    let all = |test: fn(&Value) -> bool| !values.is_empty() && values.iter().copied().all(test);
    let kinds = [
        ("object", node.get("properties").is_some()),
        ("string", all(Value::is_string)),
        ("number", all(Value::is_number)),
        ("boolean", all(Value::is_boolean)),
    ];
    kinds.into_iter().find_map(|(kind, holds)| holds.then_some(kind))
}

fn is_definition(reference: &str) -> bool {
    let steps: Vec<_> = reference.split('/').collect();
    matches!(steps[..], ["#"]) || matches!(steps[..], ["#", table, _] if DEFINITIONS.contains(&table))
}

fn required(object: &Value) -> HashSet<&str> {
    object["required"].as_array().into_iter().flatten().filter_map(Value::as_str).collect()
}

fn has_type(node: &Value, kind: &str) -> bool {
    node["type"] == kind || node["type"].as_array().is_some_and(|kinds| kinds.iter().any(|each| each == kind))
}

fn lists(node: &Value, value: &Value) -> bool {
    node.get("const").is_none_or(|only| only == value) && node["enum"].as_array().is_none_or(|all| all.contains(value))
}

fn takes_null(node: &Value) -> bool {
    has_type(node, "null") && lists(node, &Value::Null)
}

/// Takes out the nulls that stand for absent fields. `value` was written for the strict form of one of `nodes`.
pub fn loosen<'a>(value: &mut Value, nodes: Vec<&'a Value>, root: &'a Value) {
    let mut nodes = branches(nodes, root);
    let below = |nodes: &[&'a Value], step: &dyn Fn(&'a Value) -> &'a Value| nodes.iter().copied().map(step).collect();
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| loosen(item, below(&nodes, &|it| &it["items"]), root)),
        Value::Object(fields) => {
            nodes.retain(|node| describes(node, fields));
            fields.retain(|name, field| {
                let own: Vec<_> = below(&nodes, &|node| &node["properties"][name]);
                if field.is_null() {
                    return own.is_empty() || branches(own, root).into_iter().any(takes_null);
                }
                loosen(field, own, root);
                true
            });
        }
        _ => {}
    }
}

/// Tells the members of a union apart, by their fields' names and fixed values.
fn describes(node: &Value, fields: &Map<String, Value>) -> bool {
    let fits = |(name, field): (&String, &Value)| {
        node["properties"].get(name).is_some_and(|own| field.is_null() || lists(own, field))
    };
    node["properties"].as_object().is_some_and(|own| own.len() == fields.len()) && fields.iter().all(fits)
}

/// The nodes, with all that their unions and references lead to. Each reference is followed once, so a cycle ends.
fn branches<'a>(mut nodes: Vec<&'a Value>, root: &'a Value) -> Vec<&'a Value> {
    let (mut followed, mut next) = (HashSet::new(), 0);
    while let Some(&node) = nodes.get(next) {
        next += 1;
        nodes.extend(["anyOf", "oneOf", "allOf"].iter().filter_map(|key| node[key].as_array()).flatten());
        let reference = node["$ref"].as_str().filter(|reference| followed.insert(*reference));
        nodes.extend(reference.and_then(|reference| root.pointer(reference.strip_prefix('#')?)));
    }
    nodes
}
