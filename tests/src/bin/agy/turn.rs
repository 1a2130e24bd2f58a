//! A headless run: its events, and the files that it leaves.
//!
//! A `[[call:…]]` becomes a tool step, whatever the agent. When asked for an image it draws one if the stand-in says
//! `ok`; for `placeholder` it leaves a tiny file, for `link` a link to a picture elsewhere, and otherwise nothing.

use std::io::Cursor;
use std::net::{Ipv4Addr, TcpListener};

use image::{ImageFormat, RgbImage};
use serde_json::{Value, json};

use crate::{Outcome, account, start::Start, vendor};

const ID: &str = "5c819ed0-0000-4000-8000-00000000a9e7";
/// The real one cuts a message here without a word.
const CUT: usize = 192_000;

pub fn serve(start: &Start) -> Outcome {
    let _language_server = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let init = json!({
        "model": start.model, "cwd": std::env::current_dir()?, "tools": start.tools,
        "permission_mode": start.permission_mode, "agent": start.agent, "json_schema": start.schema,
    });
    println!("A banner that is no JSON\n{}", json!({"event": "init", "conversation_id": ID, "init": init}));
    for line in std::io::stdin().lines() {
        let line: Value = serde_json::from_str(&line?)?;
        let prompt = line["message"]["content"].as_str().filter(|_| line["event"] == "user");
        let prompt = prompt.ok_or("stream input message has no content")?;
        turn(start, &String::from_utf8_lossy(&prompt.as_bytes()[..prompt.len().min(CUT)]))?;
    }
    Ok(())
}

fn emit(event: &str, mut payload: Value) {
    payload["conversation_id"] = ID.into();
    println!("{}", json!({"event": event, event: payload}));
}

fn step(index: u32, kind: &str, state: &str, mut fields: Value) {
    (fields["step_index"], fields["step_type"], fields["state"]) = (index.into(), kind.into(), state.into());
    emit("step_update", fields);
}

fn tool(name: &str, parameters: &Value) {
    for state in ["ACTIVE", "DONE"] {
        step(2, "tool", state, json!({"tool_name": name, "tool_info": {"name": name, "parameters": parameters}}));
    }
}

fn turn(start: &Start, prompt: &str) -> Outcome {
    account::keep(&format!("antigravity-cli/conversations/{ID}.db"), prompt)?;
    account::keep(&format!("antigravity-cli/brain/{ID}/transcript.jsonl"), prompt)?;
    step(0, "user_input", "DONE", json!({}));
    let answer = vendor::ask(start, prompt, |text| step(1, "agent_response", "ACTIVE", json!({"text_delta": text})))?;
    if let Some(error) = &answer.error {
        emit("result", json!({"status": "ERROR", "response": answer.text, "error": error, "finished_reason": "error"}));
        return Err(format!("AGY_ERROR: {}", json!({"short_error": error})).into());
    }
    step(1, "agent_response", "DONE", json!({"text_delta": "\n", "usage": answer.usage}));
    answer.calls.iter().for_each(|(name, parameters)| tool(name, parameters));
    let words = if answer.calls.is_empty() { &answer.text } else { "ok" };
    let mut result = json!({"status": "SUCCESS", "response": format!("{words}\n"), "usage": answer.usage});
    if let (Some(_), Ok(json @ Value::Object(_))) = (&start.schema, serde_json::from_str(words)) {
        tool("finish", &json);
        (result["response"], result["structured_output"]) = ("A draft.\n".into(), json);
    }
    if start.agent.is_none() && prompt.contains("image-generator") {
        draw(words)?;
    }
    emit("result", result);
    Ok(())
}

fn draw(words: &str) -> Outcome {
    let subagents = json!({"subagents": [{"type_name": "image-generator"}]});
    step(3, "subagent", "DONE", json!({"tool_name": "invoke_subagent", "subagent_info": subagents}));
    tool("manage_subagents", &json!({"Action": "list"}));
    let mut jpeg = Cursor::new(Vec::new());
    RgbImage::from_fn(64, 36, |x, y| [x as u8 * 4, y as u8 * 7, 128].into()).write_to(&mut jpeg, ImageFormat::Jpeg)?;
    // Padded to the size of a real one.
    let (path, full) =
        (format!("antigravity-cli/brain/{ID}/image_1.jpg"), [jpeg.get_ref(), &vec![0; 1 << 18][..]].concat());
    account::keep("elsewhere.jpg", &full)?;
    match words {
        "ok" => account::keep(&path, full),
        "placeholder" => account::keep(&path, jpeg.get_ref()),
        "link" => Ok(std::os::unix::fs::symlink(account::state("elsewhere.jpg"), account::state(&path))?),
        _ => Ok(()),
    }
}
