//! One call through Gemini CLI.

use std::path::{Path, PathBuf};

use capitoline_proto::{Call, Delta, Failure, Finish, Reply, Tokens};
use serde_json::Value;

use super::{
    acp, failure,
    request::{self, Tools},
    settings,
};
use crate::providers::{Action, Actions, Session};

/// The output limit of the Gemini models, for a call that sets none.
const MOST_OUTPUT: u32 = 65_536;
/// A model that thinks may be stopped this many tokens short of the limit.
const THINKING_SLACK: u64 = 8;

pub struct GeminiSession {
    folder: PathBuf,
    tools: Tools,
    model: String,
    output_limit: u32,
    wrote_text: bool,
    thought: bool,
}

impl Session for GeminiSession {
    fn warm(&mut self, out: &mut Actions) {
        out.send(&acp::initialize());
    }

    fn begin(&mut self, call: &Call, out: &mut Actions) {
        self.model.clone_from(&call.model);
        self.output_limit = call.prompt.sampling.max_tokens.unwrap_or(MOST_OUTPUT).min(MOST_OUTPUT);
        let content = settings::of_call(&call.model, request::body(call, self.tools));
        out.push(Action::Write(settings::file_in(settings::CALL_FOLDER), content));
        out.send(&acp::new_session(&self.folder));
    }

    fn stdout(&mut self, line: &[u8], out: &mut Actions) {
        let Ok(line) = serde_json::from_slice::<Value>(line) else { return };
        let result = &line["result"];
        match (line["method"].as_str(), line["id"].as_str()) {
            (Some("session/update"), _) => self.update(&line["params"]["update"], out),
            (Some("session/request_permission"), _) => end(Err(tool_called()), out),
            (None, Some(_)) if line["error"].is_object() => end(Err(failure::classify(&line["error"])), out),
            (None, Some(acp::INITIALIZE)) => out.push(Action::Ready),
            // The model is named in the call's settings, so this shows that they were read.
            (None, Some(acp::NEW_SESSION)) if result["models"]["currentModelId"] == self.model => {
                out.send(&acp::prompt(&result["sessionId"]));
            }
            (None, Some(acp::NEW_SESSION)) => {
                end(Err(Failure::BadOutput("the CLI did not take the call's settings".into())), out);
            }
            (None, Some(acp::PROMPT)) => self.finish(result, out),
            _ => {}
        }
    }
}

/// A key never refreshes, so the process needs no grace, in which it could ask again.
fn end(result: Result<Finish, Failure>, out: &mut Actions) {
    out.push(Action::Kill);
    out.end(result);
}

fn tool_called() -> Failure {
    Failure::BadOutput("the model called a tool that it was not offered".into())
}

impl GeminiSession {
    pub fn new(dir: &Path, tools: Tools) -> Self {
        let folder = dir.join(settings::CALL_FOLDER);
        Self { folder, tools, model: String::new(), output_limit: MOST_OUTPUT, wrote_text: false, thought: false }
    }

    fn update(&mut self, update: &Value, out: &mut Actions) {
        let text = update["content"]["text"].as_str().unwrap_or_default();
        match update["sessionUpdate"].as_str() {
            // The CLI is trying again by itself, and would repeat the text.
            _ if update["_meta"]["retry"] == true => end(Err(Failure::Cut), out),
            Some("agent_message_chunk") => {
                self.wrote_text |= !text.trim().is_empty();
                out.delta(Delta::Text(text.into()));
            }
            Some("agent_thought_chunk") => {
                // Each is a trimmed paragraph under a bold heading, which the CLI writes even when it is empty.
                let gap = if std::mem::replace(&mut self.thought, true) { "\n\n" } else { "" };
                out.delta(Delta::Reasoning([gap, text.strip_prefix("****\n").unwrap_or(text)].concat()));
            }
            Some("tool_call") => end(Err(tool_called()), out),
            _ => {}
        }
    }

    fn finish(&self, result: &Value, out: &mut Actions) {
        let tokens = acp::tokens(&result["usage"]);
        if let Some(model) = result["_meta"]["quota"]["model_usage"][0]["model"].as_str() {
            out.reply(Reply::Model(model.into()));
        }
        out.reply(Reply::Usage { tokens, raw: result["usage"].to_string() });
        let verdict = match result["stopReason"].as_str() {
            Some("end_turn") => self.verdict(tokens),
            Some("max_turn_requests") => Err(tool_called()),
            _ => Err(Failure::BadOutput("the CLI ended the call with no answer".into())),
        };
        end(verdict, out);
    }

    /// The CLI does not pass on why the vendor stopped, so the tokens must tell. They come with the last event only.
    fn verdict(&self, tokens: Tokens) -> Result<Finish, Failure> {
        let at_limit =
            tokens.completion().saturating_add(tokens.reasoning.min(THINKING_SLACK)) >= self.output_limit.into();
        match (tokens.input, self.wrote_text) {
            (0, false) if !self.thought => {
                Err(Failure::Rejected("it sent nothing back, which is how it blocks a prompt".into()))
            }
            (0, _) => Err(Failure::Cut),
            _ if at_limit => Ok(Finish::Length),
            (_, false) => Ok(Finish::Refusal),
            (_, true) => Ok(Finish::Stop),
        }
    }
}
