//! Asking the stand-in, and putting its failures into agy's words.

use std::io::{BufRead, BufReader};

use reqwest::blocking::{Client, Response};
use serde_json::{Value, json};

use crate::{Outcome, start::Start};

const OVERLOAD: &str = "UNAVAILABLE (code 503): No capacity available for model";

#[derive(Default)]
pub struct Answer {
    pub text: String,
    /// Each tool's name and parameters.
    pub calls: Vec<(String, Value)>,
    pub usage: Value,
    pub error: Option<String>,
}

pub fn ask(start: &Start, prompt: &str, on_text: impl Fn(&str)) -> Outcome<Answer> {
    // Under a schema, `finish` is how the answer is given, and no tool of the model's choosing.
    let tools = start.tools.iter().filter(|tool| start.schema.is_none() || *tool != "finish");
    let body = json!({
        "model": start.model,
        "messages": [{"role": "system", "content": start.system}, {"role": "user", "content": prompt}],
        "tools": tools.map(|name| json!({"function": {"name": name}})).collect::<Value>(),
        "response_format": start.schema.as_ref().map(|schema| json!({"json_schema": {"schema": schema}})),
    });
    let url = format!("{}/compatible/v1/chat/completions", std::env::var("GOOGLE_GEMINI_BASE_URL")?);
    let client = Client::builder().no_proxy().tls_certs_only([]).timeout(None).build()?;
    let error = match client.post(url).bearer_auth(start.token).json(&body).send() {
        Ok(response) if response.status().is_success() => return read(response, on_text),
        Ok(response) => complaint(response)?,
        Err(_) => "There was a network issue connecting to the server".into(),
    };
    Ok(Answer { error: Some(error), ..Answer::default() })
}

fn complaint(response: Response) -> Outcome<String> {
    let wait: u64 = response.headers().get("retry-after").map_or(Ok("0"), |wait| wait.to_str())?.parse()?;
    let error = response.json::<Value>()?["error"].take();
    Ok(match error["code"].as_str().unwrap_or_default() {
        "invalid_api_key" => "Authentication expired. Please log back in.".into(),
        "insufficient_quota" => {
            format!("Individual quota reached. Resets in {}h{}m{}s.", wait / 3600, wait / 60 % 60, wait % 60)
        }
        "rate_limit_exceeded" => "RESOURCE_EXHAUSTED (code 429): Resource has been exhausted".into(),
        "server_is_overloaded" => OVERLOAD.into(),
        "server_error" => "INTERNAL (code 500)".into(),
        "model_not_found" => "NOT_FOUND (code 404)".into(),
        _ => format!("INVALID_ARGUMENT (code 400): {}", error["message"].as_str().unwrap_or_default()),
    })
}

fn read(response: Response, on_text: impl Fn(&str)) -> Outcome<Answer> {
    let (mut answer, mut thoughts) = (Answer::default(), 0);
    let mut error = Some("The stream was interrupted.");
    for line in BufReader::new(response).lines().map_while(Result::ok) {
        let chunk: Value = serde_json::from_str(line.trim_start_matches("data: ")).unwrap_or_default();
        let (choice, usage) = (&chunk["choices"][0], &chunk["usage"]);
        thoughts += u64::from(choice["delta"]["reasoning_content"].is_string());
        if let Some(text) = choice["delta"]["content"].as_str() {
            on_text(text);
            answer.text += text;
        }
        let function = &choice["delta"]["tool_calls"][0]["function"];
        if let (Some(name), Some(arguments)) = (function["name"].as_str(), function["arguments"].as_str()) {
            answer.calls.push((name.into(), serde_json::from_str(arguments)?));
        }
        match choice["finish_reason"].as_str() {
            Some("content_filter") => error = Some("The response was blocked by content safety filters."),
            Some(_) => error = None,
            None if chunk["error"].is_object() => error = Some(OVERLOAD),
            None if usage.is_object() => answer.usage = count(usage, thoughts),
            None => {}
        }
    }
    Ok(Answer { error: error.map(String::from), ..answer })
}

fn count(usage: &Value, thoughts: u64) -> Value {
    let [prompt, cached, output] = ["/prompt_tokens", "/prompt_tokens_details/cached_tokens", "/completion_tokens"]
        .map(|pointer| usage.pointer(pointer).and_then(Value::as_u64).unwrap_or(0));
    json!({
        "input_tokens": prompt - cached, "output_tokens": output, "thinking_tokens": thoughts,
        "cache_read_tokens": cached, "total_tokens": prompt - cached + output,
    })
}
