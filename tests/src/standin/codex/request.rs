//! Reading a request to the Responses API.

use serde_json::Value;

use crate::standin::json::{blocks, items, string};
use crate::standin::{Image, Prompt, Turn};

pub fn read_prompt(body: &Value) -> Prompt {
    let (system, turns): (Vec<_>, _) =
        items(&body["input"]).filter_map(turn).partition(|turn| turn.role == "developer");
    let instructions = body["instructions"].as_str().filter(|text| !text.is_empty()).map(String::from);
    // Newer models get their tools as an item of the input.
    let offers = blocks(&body["input"], "additional_tools").chain([body]);
    Prompt {
        model: string(&body["model"]),
        effort: body["reasoning"]["effort"].as_str().map(String::from),
        system: instructions.into_iter().chain(system.into_iter().map(|turn| turn.text)).collect(),
        turns,
        tools: offers.flat_map(tool_names).collect(),
        schema: body.pointer("/text/format/schema").cloned(),
    }
}

fn tool_names(offer: &Value) -> Vec<String> {
    let names = |tool: &Value| match tool["type"].as_str() {
        Some("namespace") => tool_names(tool),
        _ => vec![string(tool.get("name").unwrap_or(&tool["type"]))],
    };
    items(&offer["tools"]).flat_map(names).collect()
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
