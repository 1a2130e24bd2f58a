//! What a caller makes of a reply: the answer, or the error's code.

use std::io::Read;
use std::time::Duration;

use super::call::Way;
use super::*;

pub const BROKEN: &str = "the connection broke";

/// The error of a job, or of a response that fails late, gives the cause in words.
const CODES: [(&str, &str); 9] = [
    ("cli_crashed", "CLI crashed"),
    ("cli_crashed", "the runner stopped"),
    ("model_unavailable", "is not running"),
    ("model_unavailable", "is still starting"),
    ("vendor_error", "is failing or overloaded"),
    ("rate_limited", "is limiting the rate"),
    ("context_length_exceeded", "is too long for"),
    ("vendor_rejected", "declined this request"),
    ("bad_output", "broke off"),
];

pub fn receive(call: &Call, client: &Client) -> Result<String, String> {
    let (status, body) = read(call, client).map_err(|error| {
        assert!(!format!("{error:?}").contains("TimedOut"), "{call:?} hung");
        BROKEN
    })?;
    call.assert_owns(&body);
    let lines = body.lines().map(|line| line.trim_start_matches("data: "));
    let frames: Vec<Value> = lines.filter_map(|data| serde_json::from_str(data).ok()).collect();
    let last = frames.last().unwrap_or_else(|| panic!("{call:?} got {body}"));
    if let Some(code) = last["error"]["code"].as_str().or(last.pointer("/response/error/message").map(code_in)) {
        assert!(status >= 400 || call.streamed, "{call:?} got its error with a {status}");
        return Err(code.into());
    }
    assert!(status < 300, "{call:?} got {body}");
    match call.way {
        Way::Consult(_) if call.streamed => follow(client, last["stream"].as_str().unwrap()),
        Way::Consult(_) => of_job(last),
        Way::Mcp => of_tool(&last["result"]),
        way => Ok(text(way, call.streamed, &frames).unwrap_or_else(|| panic!("{call:?} just ended: {body}"))),
    }
}

fn read(call: &Call, client: &Client) -> Result<(u16, String), Box<dyn std::error::Error>> {
    let (mut response, mut body) = (call.request(client).send()?, Vec::new());
    for _ in 0..if call.reads_slowly { 10 } else { 0 } {
        std::thread::sleep(Duration::from_millis(20));
        response.by_ref().take(64).read_to_end(&mut body)?;
    }
    response.read_to_end(&mut body)?;
    Ok((response.status().as_u16(), String::from_utf8(body).unwrap()))
}

/// None if nothing says that the answer is whole.
fn text(way: Way, streamed: bool, frames: &[Value]) -> Option<String> {
    let (piece, end, whole) = match (way, streamed) {
        (Way::Chat, false) => ("/choices/0/message/content", "/choices/0/finish_reason", "stop"),
        (Way::Chat, true) => ("/choices/0/delta/content", "/choices/0/finish_reason", "stop"),
        (Way::Responses, false) => ("/content/0/text", "/status", "completed"),
        (Way::Responses, true) => ("/delta", "/type", "response.completed"),
        (_, false) => ("/text", "/stop_reason", "end_turn"),
        (_, true) => ("/delta/text", "/type", "message_stop"),
    };
    frames.last()?.pointer(end).filter(|said| *said == whole)?;
    let blocks = frames[0]["output"].as_array().or(frames[0]["content"].as_array()).map_or(frames, Vec::as_slice);
    let spoken = blocks.iter().filter(|block| !block["type"].as_str().is_some_and(|kind| kind.contains("reasoning")));
    Some(spoken.filter_map(|block| block.pointer(piece)?.as_str()).collect())
}

fn of_tool(result: &Value) -> Result<String, String> {
    let text = result["content"][0]["text"].as_str().unwrap();
    if result["isError"] == true { Err(text.split(':').next().unwrap().into()) } else { Ok(text.into()) }
}

/// Reads a job's WebSocket to its end.
fn follow(client: &Client, path: &str) -> Result<String, String> {
    let url = format!("{}{path}?token={}", client.url.replacen("http", "ws", 1), client.key.as_ref().unwrap());
    let (mut socket, _) = tungstenite::client(url, client.connect()).map_err(|_| BROKEN)?;
    loop {
        let message = socket.read().map_err(|_| BROKEN)?;
        assert!(!message.is_close(), "{path} closed before its job had ended");
        let Ok(mut event) = serde_json::from_slice::<Value>(&message.into_data()) else { continue };
        if event["job"]["finished_at"].is_string() {
            event["job"]["result"] = event["result"].take();
            return of_job(&event["job"]);
        }
    }
}

/// A job that is done gives the text that all its models agree on.
pub fn of_job(job: &Value) -> Result<String, String> {
    if job["state"] != "done" {
        return Err(if job["state"] == "interrupted" { BROKEN } else { code_in(&job["error"]) }.into());
    }
    let result = &job["result"];
    let answers = ["answers", "debate"].iter().flat_map(|round| result[round].as_array()).flatten();
    let mut texts: Vec<_> = answers.chain([&result["synthesis"]]).filter_map(|it| it["text"].as_str()).collect();
    texts.dedup();
    Ok(texts.join(" but "))
}

fn code_in(message: &Value) -> &str {
    let message = message.as_str().unwrap();
    let found = CODES.into_iter().find(|(code, words)| message.contains(code) || message.contains(words));
    found.map_or(message, |(code, _)| code)
}
