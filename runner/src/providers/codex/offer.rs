//! A client's tools as Codex takes them.

use capitoline_proto::Tool;
use serde_json::{Value, json};

use crate::providers::tools::{Declared, put_in_words};

/// Codex drops any other keyword.
const KEYWORDS: &[&str] = &[
    "type",
    "description",
    "enum",
    "$ref",
    "$defs",
    "definitions",
    "anyOf",
    "oneOf",
    "allOf",
    "properties",
    "additionalProperties",
    "required",
    "items",
];
/// A schema of this many bytes arrives whole. Codex strips a larger one of its descriptions, and then of its depths.
const WHOLE: usize = 4000;

/// Names that Codex keeps for itself. It drops a tool named `exec_command` without a word.
const RESERVED: &[&str] = &["mcp", "exec_command", "shell_command"];

/// Codex also keeps the prefix `mcp__` for itself, and agents give it to many of their tools.
pub fn alias(name: &str) -> String {
    match name.strip_prefix("mcp__") {
        Some(rest) => format!("mcp--{rest}"),
        None if RESERVED.contains(&name.trim_end_matches('_')) => format!("{name}_"),
        None => name.into(),
    }
}

pub fn tool(tool: &Tool) -> Value {
    let mut declared = Declared::new(tool);
    put_in_words(&mut declared.schema, &|keyword, _| KEYWORDS.contains(&keyword));
    if declared.schema.to_string().len() > WHOLE {
        declared.demand(&declared.schema.clone());
    }
    let mut offer = json!({ "type": "function", "name": alias(&tool.name), "description": declared.description });
    offer["inputSchema"] = declared.schema;
    offer
}
