//! A client's tools and schema as Claude Code takes them. It drops what it dislikes, and says nothing.

use capitoline_proto::{Failure, Output, Prompt, Tool, is_plain_name};
use serde_json::{Value, json};

use crate::providers::tools::{Declared, is_stable, put_in_words};

/// The tool that the CLI offers for a schema.
pub const SCHEMA_TOOL: &str = "StructuredOutput";
const SERVER: &str = "client";
/// None of the CLI's own tools has a longer name.
const OWN_NAME_LENGTH: usize = 32;

/// So that the model gets every tool at once, under its own name and with its whole description.
pub const VARIABLES: [(&str, &str); 3] = [
    ("ENABLE_TOOL_SEARCH", "false"),
    ("CLAUDE_AGENT_SDK_MCP_NO_PREFIX", "1"),
    ("CLAUDE_CODE_MAX_MCP_DESCRIPTION_LENGTH", "33554432"),
];

/// A schema with any other keyword is dropped, and so is one that names a draft after the seventh.
const KEYWORDS: &[&str] = &[
    "type",
    "title",
    "description",
    "default",
    "examples",
    "enum",
    "const",
    "$ref",
    "$defs",
    "definitions",
    "anyOf",
    "oneOf",
    "allOf",
    "not",
    "properties",
    "patternProperties",
    "propertyNames",
    "additionalProperties",
    "required",
    "minProperties",
    "maxProperties",
    "items",
    "minItems",
    "maxItems",
    "uniqueItems",
    "format",
    "pattern",
    "minLength",
    "maxLength",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
];

/// The CLI's own tools have capitalised names, and it acts on those: it hides a `ToolSearch`, and for a `Bash` adds
/// advice on git to the prompt. So no client's tool goes by such a name.
pub fn alias(name: &str) -> String {
    let capitalised = name.starts_with(|first: char| first.is_ascii_uppercase());
    let clashes = capitalised && name.trim_end_matches('_').len() <= OWN_NAME_LENGTH;
    [name, if clashes { "_" } else { "" }].concat()
}

/// Adds to the `initialize` request. The tools are those of an MCP server that does not exist.
pub fn add_to(request: &mut Value, prompt: &Prompt) {
    if let Output::Json(schema) = &prompt.output {
        request["jsonSchema"] = serde_json::from_str(schema).unwrap_or_default();
        put_in_words(&mut request["jsonSchema"], &|keyword, value| {
            KEYWORDS.contains(&keyword) && !(keyword == "pattern" && has_loose_hyphen(value))
        });
    }
    if !prompt.tools.is_empty() {
        request["sdkMcpServers"] = json!([SERVER]);
        let manifest = &mut request["sdkMcpServerManifests"][SERVER];
        manifest["initializeResult"] = json!({
            "protocolVersion": "2025-11-25", "capabilities": { "tools": {} },
            "serverInfo": { "name": SERVER, "version": "1" },
        });
        manifest["toolsListResult"]["tools"] = prompt.callable().map(tool).collect();
    }
}

/// The CLI reads a pattern in JavaScript's Unicode mode, where the common `[\w-.]` is an error that costs the schema.
fn has_loose_hyphen(pattern: &Value) -> bool {
    let pattern = pattern.as_str().unwrap_or_default();
    [r"\w-", r"\d-", r"\s-"].iter().any(|class| pattern.split(class).skip(1).any(|rest| !rest.starts_with(']')))
}

fn tool(tool: &Tool) -> Value {
    let Declared { description, mut schema } = Declared::new(tool);
    // A description bears being normalised, but the client would not know a value that was.
    let literal = |keyword: &str| matches!(keyword, "enum" | "const" | "default" | "pattern");
    put_in_words(&mut schema, &|keyword, value| !literal(keyword) || is_stable(&value.to_string()));
    Value::from_iter([("name", alias(&tool.name).into()), ("description", description.into()), ("inputSchema", schema)])
}

/// Compares the tools that the CLI says it has with those that it was given.
pub fn confirm(prompt: &Prompt, listed: &Value) -> Result<(), Failure> {
    let has = |name: &str| listed.as_array().is_some_and(|names| names.iter().any(|listed| listed == name));
    if let Some(tool) = prompt.callable().find(|tool| !has(&alias(&tool.name))) {
        return Err(Failure::Invalid(format!("Claude Code would drop the tool {}: {}", tool.name, flaw(tool))));
    }
    if matches!(prompt.output, Output::Json(_)) && !has(SCHEMA_TOOL) {
        return Err(Failure::Invalid("Claude Code would drop the answer's schema, which it cannot read".into()));
    }
    Ok(())
}

fn flaw(tool: &Tool) -> String {
    let schema = Declared::new(tool).schema;
    let mut names = schema["properties"].as_object().into_iter().flat_map(|fields| fields.keys());
    match names.find(|name| !is_plain_name(name, "_.-")) {
        Some(name) => format!("its parameter '{name:.80}' must be named with 1 to 64 letters, digits, _, . or -"),
        None => "its parameters are not a valid JSON Schema".into(),
    }
}
