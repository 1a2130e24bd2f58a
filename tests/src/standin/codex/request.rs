//! Reading a request to the Responses API.

use serde_json::Value;

use super::strict::is_strict;
use crate::standin::json::{blocks, is_plain_object, items, string};
use crate::standin::{Image, Prompt, Request, Turn};

pub fn read_prompt(body: &Value) -> Prompt {
    let (system, turns): (Vec<_>, _) =
        items(&body["input"]).filter_map(turn).partition(|turn| turn.role == "developer");
    let instructions = body["instructions"].as_str().filter(|text| !text.is_empty()).map(String::from);
    Prompt {
        model: string(&body["model"]),
        effort: body["reasoning"]["effort"].as_str().map(String::from),
        system: instructions.into_iter().chain(system.into_iter().map(|turn| turn.text)).collect(),
        turns,
        tools: tools(body).into_iter().map(|tool| string(tool.get("name").unwrap_or(&tool["type"]))).collect(),
        schema: body.pointer("/text/format/schema").cloned(),
    }
}

/// Newer models get their tools as an item of the input.
fn tools(body: &Value) -> Vec<&Value> {
    let offered = blocks(&body["input"], "additional_tools").chain([body]).flat_map(|offer| items(&offer["tools"]));
    offered
        .flat_map(|tool| if tool["type"] == "namespace" { items(&tool["tools"]).collect() } else { vec![tool] })
        .collect()
}

/// Whether the vendor takes its schemas.
pub fn is_usable(request: &Request) -> bool {
    let mut parameters = tools(&request.body).into_iter().filter_map(|tool| tool.get("parameters"));
    parameters.all(is_plain_object) && request.prompt.schema.iter().all(|it| is_plain_object(it) && is_strict(it))
}

fn turn(item: &Value) -> Option<Turn> {
    let content = &item["content"];
    match item["type"].as_str()? {
        "function_call_output" => {
            Some(Turn { role: "user".into(), tool_results: vec![string(&item["output"])], ..Turn::default() })
        }
        "message" => Some(Turn {
            role: string(&item["role"]),
            text: items(content).map(|part| string(&part["text"])).collect(),
            images: blocks(content, "input_image")
                .map(|part| Image::from_data_url(&string(&part["image_url"])))
                .collect(),
            ..Turn::default()
        }),
        _ => None,
    }
}
