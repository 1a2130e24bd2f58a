//! A call as the body of a Gemini API request, which the CLI lays over its own.

use std::collections::HashMap;

use capitoline_proto::{Call, Effort, Output, Part, Prompt, Role};
use serde_json::{Value, json};

use crate::providers::api::NO_SIGNATURE;

/// The window of the largest models, by the CLI's own estimate of four characters a token.
const MOST_CHARACTERS: usize = 4 << 20;

/// What becomes of the CLI's own list of tools.
#[derive(Clone, Copy)]
pub enum Tools {
    /// With no tools it still lists an empty group of them, which the vendor refuses.
    Blanked,
    /// For the lockdown proof: a tool that is only kept from the model would still run if the model guessed its name.
    Shown,
}

/// The vendor counts exactly. This keeps a prompt that has no chance from swelling the CLI's memory.
pub fn is_too_long(prompt: &Prompt) -> bool {
    let texts = prompt.parts().filter_map(|part| match part {
        Part::Text(text) | Part::ToolResult { text, .. } => Some(text),
        Part::ToolCall(call) => Some(&call.arguments),
        Part::Image(_) => None,
    });
    texts.chain([&prompt.system]).map(|text| text.chars().count()).sum::<usize>() > MOST_CHARACTERS
}

pub fn body(call: &Call, tools: Tools) -> Value {
    let system = &call.prompt.system;
    let mut body = Value::from_iter([
        ("contents", contents(&call.prompt)),
        // A null takes the CLI's own away.
        ("systemInstruction", (!system.is_empty()).then(|| json!({ "parts": [{ "text": system }] })).into()),
        ("generationConfig", generation(call)),
    ]);
    if matches!(tools, Tools::Blanked) {
        body["tools"] = json!([]);
    }
    body
}

fn contents(prompt: &Prompt) -> Value {
    let mut tool_names = HashMap::new();
    let turns = prompt.turns.iter().map(|turn| {
        let role = if turn.role == Role::User { "user" } else { "model" };
        let parts = turn.parts.iter().map(|each| part(each, &mut tool_names)).collect();
        Value::from_iter([("role", role.into()), ("parts", Value::Array(parts))])
    });
    turns.collect()
}

/// A result must name its tool, so `tool_names` gathers those of the calls so far, by id.
fn part<'a>(part: &'a Part, tool_names: &mut HashMap<&'a str, &'a str>) -> Value {
    match part {
        Part::Text(text) => json!({ "text": text }),
        Part::Image(image) => json!({ "inlineData": { "mimeType": image.mime.to_string(), "data": image.base64 } }),
        Part::ToolCall(call) => {
            tool_names.insert(&call.id, &call.name);
            let args: Value = serde_json::from_str(&call.arguments).unwrap_or_default();
            json!({
                "functionCall": { "id": call.id, "name": call.name, "args": args },
                "thoughtSignature": NO_SIGNATURE,
            })
        }
        Part::ToolResult { call_id, text } => {
            let name = tool_names.get(call_id.as_str());
            json!({ "functionResponse": { "id": call_id, "name": name, "response": { "output": text } } })
        }
    }
}

fn generation(call: &Call) -> Value {
    let sampling = &call.prompt.sampling;
    let schema = match &call.prompt.output {
        Output::Json(schema) => serde_json::from_str::<Value>(schema).ok(),
        Output::Text | Output::Image => None,
    };
    let fields = [
        ("temperature", json!(sampling.temperature)),
        ("topP", json!(sampling.top_p)),
        ("maxOutputTokens", json!(sampling.max_tokens)),
        ("seed", json!(sampling.seed)),
        ("presencePenalty", json!(sampling.presence_penalty)),
        ("frequencyPenalty", json!(sampling.frequency_penalty)),
        ("thinkingConfig", call.effort.map(|effort| thinking(&call.model, effort)).into()),
        ("responseMimeType", schema.as_ref().map(|_| "application/json").into()),
        // For any object at all, the media type says enough.
        ("responseJsonSchema", schema.filter(|schema| *schema != json!({ "type": "object" })).into()),
    ];
    fields.into_iter().filter(|(_, value)| !value.is_null()).collect()
}

/// The CLI does not list these. Gemma has no levels.
pub fn efforts(model: &str) -> Vec<Effort> {
    if model.starts_with("gemini-") { vec![Effort::Low, Effort::Medium, Effort::High] } else { Vec::new() }
}

/// The second generation takes a number of tokens, and later ones a level.
fn thinking(model: &str, effort: Effort) -> Value {
    let (level, budget) = match effort {
        Effort::Low => ("LOW", 1024),
        Effort::Medium => ("MEDIUM", 8192),
        _ => ("HIGH", 24_576),
    };
    if model.starts_with("gemini-2") { json!({ "thinkingBudget": budget }) } else { json!({ "thinkingLevel": level }) }
}
