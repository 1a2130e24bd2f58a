//! `capctl models`.

use serde_json::Value;

use super::{
    Client, Outcome,
    terminal::{self, Format},
};

pub async fn run(client: &Client, format: Format) -> Outcome {
    let listing: Value = client.get(&["v1", "models"]).await?;
    let models = listing["data"].as_array().map(Vec::as_slice).unwrap_or_default();
    if format.json {
        terminal::print_json(&listing)
    } else if models.is_empty() {
        terminal::print("No model can answer now. `capctl status` says why.")
    } else {
        terminal::print(&terminal::table(["MODEL", "KIND", "EFFORTS", "TAKES"], models.iter().map(row)))
    }
}

fn row(model: &Value) -> [String; 4] {
    let about = &model["capitoline"];
    let efforts = about["efforts"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let takes =
        ["vision", "tools", "schema", "sampling"].into_iter().filter(|&name| about["capabilities"][name] == true);
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    [text(&model["id"]), text(&about["kind"]), Vec::from_iter(efforts).join(" "), Vec::from_iter(takes).join(" ")]
}
