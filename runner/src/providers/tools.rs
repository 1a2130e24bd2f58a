//! What the dialects share in handing a client's tools and schemas to a CLI or a vendor that takes less than all.

use std::collections::HashSet;

use capitoline_proto::{Failure, Prompt, Tool, ToolChoice};
use icu_normalizer::ComposingNormalizer;
use serde_json::{Map, Value, json};

const UNIONS: [&str; 3] = ["anyOf", "oneOf", "allOf"];

/// A tool as vendors take it: its schema's root is a plain object.
pub struct Declared {
    pub description: String,
    pub schema: Value,
}

impl Declared {
    /// The fields of a union at the root join the root's own, and the union is put in words.
    pub fn new(tool: &Tool) -> Self {
        let mut root: Map<String, Value> = serde_json::from_str(&tool.parameters).unwrap_or_default();
        root.retain(|_, value| !value.is_null());
        let refused = UNIONS.into_iter().chain(["enum", "not"]);
        let rules: Value = refused.filter_map(|key| Some((key, root.shift_remove(key)?))).collect();
        let mut declared = Self { description: tool.description.clone(), schema: root.into() };
        let mut fields = declared.schema["properties"].as_object().cloned().unwrap_or_default();
        let mut merged = HashSet::new();
        for branch in UNIONS.iter().filter_map(|key| rules[key].as_array()).flatten() {
            let target = branch["$ref"].as_str().and_then(|to| declared.schema.pointer(to.strip_prefix('#')?));
            let branch = target.unwrap_or(branch);
            // Each once, or many references to one large object would take quadratic time.
            if !merged.insert(std::ptr::from_ref(branch)) {
                continue;
            }
            for (name, field) in branch["properties"].as_object().into_iter().flatten() {
                match fields.entry(name).or_insert_with(|| field.clone()) {
                    known if known == field => {}
                    // The words say which it is when.
                    known => *known = json!({}),
                }
            }
        }
        (declared.schema["type"], declared.schema["properties"]) = ("object".into(), fields.into());
        if rules != json!({}) {
            declared.demand(&rules);
        }
        declared
    }

    pub fn demand(&mut self, schema: &Value) {
        let words = format!("{}\n\nThe arguments must fit this JSON Schema: {schema}", self.description);
        self.description = words.trim_start().into();
    }
}

/// Moves each keyword that is not `known` into the description beside it, where the model still reads it.
pub fn put_in_words(node: &mut Value, known: &impl Fn(&str, &Value) -> bool) {
    let Some(fields) = node.as_object_mut() else { return };
    // Beside a tuple's `prefixItems`, `items` is about the rest.
    let tuple = fields.get("prefixItems").is_some_and(|items| !known("prefixItems", items));
    let mut notes = Map::new();
    fields.retain(|key, value| {
        let stays = known(key, value) && !(tuple && key == "items");
        if !stays && !matches!(key.as_str(), "$schema" | "$id" | "title") {
            notes.insert(key.clone(), value.take());
        }
        stays
    });
    for (key, value) in fields.iter_mut() {
        match (key.as_str(), value) {
            ("properties" | "patternProperties" | "$defs" | "definitions", Value::Object(nodes)) => {
                nodes.values_mut().for_each(|node| put_in_words(node, known));
            }
            ("anyOf" | "oneOf" | "allOf" | "items", Value::Array(nodes)) => {
                nodes.iter_mut().for_each(|node| put_in_words(node, known));
            }
            ("items" | "additionalProperties" | "propertyNames" | "not", node) => put_in_words(node, known),
            _ => {}
        }
    }
    if !notes.is_empty() {
        let description = node["description"].as_str().unwrap_or_default();
        node["description"] = format!("{description} {}", stable_json(&notes.into())).trim_start().into();
    }
}

/// Whether it survives Claude Code, which puts a tool's text in Unicode's NFKC form and strips invisible marks.
pub fn is_stable(text: &str) -> bool {
    ComposingNormalizer::new_nfkc().is_normalized(text) && !text.contains(|c| ('\u{200b}'..='\u{200f}').contains(&c))
}

fn stable_json(value: &Value) -> String {
    let json = value.to_string();
    if is_stable(&json) {
        return json;
    }
    let escape = |unit: u16| if unit < 0x80 { char::from(unit as u8).into() } else { format!("\\u{unit:04x}") };
    json.encode_utf16().map(escape).collect()
}

/// The system prompt, and in words what no CLI has a setting for. The frontend checks that the answer keeps to it.
pub fn instructions(prompt: &Prompt) -> impl Iterator<Item = &str> {
    let rules = [
        (prompt.tool_choice != ToolChoice::Auto, "Answer by calling one of the functions, not with text."),
        (prompt.one_call, "Call at most one function in each answer."),
    ];
    let rules = rules.into_iter().filter_map(|(applies, rule)| (applies && !prompt.tools.is_empty()).then_some(rule));
    [prompt.system.as_str()].into_iter().chain(rules)
}

/// The client's name for the tool that the model called. `alias` gives the name under which a tool was offered.
pub fn called(prompt: &Prompt, name: &Value, alias: fn(&str) -> String) -> Result<String, Failure> {
    let tool = prompt.callable().find(|tool| *name == alias(&tool.name));
    let stray = || Failure::BadOutput("the model called a tool that it was not offered".into());
    tool.map(|tool| tool.name.clone()).ok_or_else(stray)
}
