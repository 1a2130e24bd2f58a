//! One call through Claude Code.

use std::sync::Arc;

use capitoline_proto::{Call, Delta, Failure, Finish, Prompt, Reply, Role};
use serde_json::Value;

use super::{content::Content, failure::Evidence, input, offer, output};
use crate::providers::{Action, Actions, Session};

#[derive(Default)]
pub struct ClaudeSession {
    phase: Phase,
    evidence: Evidence,
    usage: Value,
    /// The login is a token that never refreshes, so no kill can lose it.
    killable: bool,
    content: Content,
}

#[derive(Default)]
enum Phase {
    #[default]
    Waiting,
    /// It has the model, the system prompt and the tools.
    Opened,
    /// The turns before `next` are in, and the last of them has yet to be acknowledged.
    History {
        prompt: Arc<Prompt>,
        next: usize,
    },
    Asked,
    /// The answer is whole; the quota windows follow it.
    Answered,
}

impl Session for ClaudeSession {
    fn warm(&mut self, out: &mut Actions) {
        out.send(&input::list_models());
    }

    fn prime(&mut self, opening: &Call, out: &mut Actions) {
        self.open(opening, out);
        self.warm(out);
    }

    fn begin(&mut self, call: &Call, out: &mut Actions) {
        self.content = Content::new(call.prompt.clone());
        self.open(call, out);
        self.feed(call.prompt.clone(), 0, out);
    }

    fn stdout(&mut self, line: &[u8], out: &mut Actions) {
        let Ok(mut line) = serde_json::from_slice::<Value>(line) else { return };
        match line["type"].as_str() {
            Some("stream_event") if matches!(self.phase, Phase::Asked) => self.event(&line["event"], out),
            Some("system") if line["subtype"] == "init" => {
                if let Err(failure) = offer::confirm(&self.content.prompt, &line["tools"]) {
                    self.forestall(Err(failure), out);
                }
            }
            // It has given up on the list of tools, and asks their server, which does not exist.
            Some("control_request") if !matches!(self.phase, Phase::Answered) => {
                out.end(Err(Failure::Invalid("Claude Code cannot read the schema of one of the tools".into())));
            }
            Some("control_response") => control(&line["response"], out),
            Some("assistant") if line["is_api_error_message"] == true => self.evidence.error = line,
            Some("rate_limit_event") => {
                self.evidence.limits = line["rate_limit_info"].take();
                out.push(Action::Windows(output::windows(&self.evidence.limits)));
            }
            Some("result") => self.result(&line, out),
            _ => {}
        }
    }
}

fn control(response: &Value, out: &mut Actions) {
    if response["request_id"] == input::LIST_MODELS {
        out.push(Action::Ready);
    } else if response["subtype"] == "error" {
        // Going on would answer with another model, or without the system prompt.
        out.end(Err(Failure::BadOutput("the CLI refused the call's settings".into())));
    }
}

impl ClaudeSession {
    pub fn new(killable: bool) -> Self {
        Self { killable, ..Self::default() }
    }

    fn open(&mut self, call: &Call, out: &mut Actions) {
        if matches!(std::mem::replace(&mut self.phase, Phase::Opened), Phase::Waiting) {
            out.send(&input::initialize(call));
            out.send(&input::settings(call));
        }
    }

    /// Sends turns up to the next of the user's. The CLI queues those but applies an assistant's at once, so sending
    /// more before its `result` would reorder the history.
    fn feed(&mut self, prompt: Arc<Prompt>, from: usize, out: &mut Actions) {
        self.phase = Phase::Asked;
        for (index, turn) in prompt.turns.iter().enumerate().skip(from) {
            let last = index + 1 == prompt.turns.len();
            out.send(&input::turn(turn, last));
            if turn.role == Role::User && !last {
                self.phase = Phase::History { prompt, next: index + 1 };
                return;
            }
        }
    }

    fn result(&mut self, result: &Value, out: &mut Actions) {
        match std::mem::take(&mut self.phase) {
            Phase::History { prompt, next } if result["is_error"] != true => self.feed(prompt, next, out),
            Phase::Answered => out.push(Action::Stop),
            _ => out.end(self.evidence.verdict(result)),
        }
    }

    fn event(&mut self, event: &Value, out: &mut Actions) {
        let delta = &event["delta"];
        let text = |name: &str| delta[name].as_str().unwrap_or_default().to_owned();
        match (event["type"].as_str(), delta["type"].as_str()) {
            // A second message is the CLI trying again by itself, and would repeat the text.
            (Some("message_start"), _) if self.evidence.started => out.end(Err(Failure::Cut)),
            (Some("message_start"), _) => {
                self.evidence.started = true;
                if let Some(model) = event["message"]["model"].as_str() {
                    out.reply(Reply::Model(model.into()));
                }
                self.count(&event["message"]["usage"], out);
            }
            (_, Some("text_delta")) => self.content.text(text("text"), out),
            (Some("content_block_start"), _) if event["content_block"]["type"] == "tool_use" => {
                self.content.open_call(&event["content_block"], out);
            }
            (_, Some("input_json_delta")) => self.content.arguments(text("partial_json"), out),
            (_, Some("thinking_delta")) => out.delta(Delta::Reasoning(text("thinking"))),
            // After a cut the CLI makes up the closing events, but never a stop reason.
            (Some("message_delta"), _) if delta["stop_reason"].is_string() => {
                self.count(&event["usage"], out);
                self.finish(&text("stop_reason"), out);
            }
            _ => {}
        }
    }

    /// The CLI is about to ask the vendor, as it does again after a cut or empty answer, sooner than it heeds SIGTERM.
    fn forestall(&self, result: Result<Finish, Failure>, out: &mut Actions) {
        if self.killable {
            out.push(Action::Kill);
        }
        out.end(result);
    }

    fn count(&mut self, usage: &Value, out: &mut Actions) {
        for (name, value) in usage.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
            self.usage[name] = value.clone();
        }
        out.reply(Reply::Usage { tokens: output::tokens(&self.usage), raw: self.usage.to_string() });
    }

    fn finish(&mut self, reason: &str, out: &mut Actions) {
        self.content.close(out);
        let called = self.content.calls > 0;
        match reason {
            "max_tokens" | "model_context_window_exceeded" => self.forestall(Ok(Finish::Length), out),
            "refusal" => out.end(Ok(Finish::Refusal)),
            _ if !self.content.wrote_text && !called => self.forestall(Ok(Finish::Stop), out),
            // The CLI denies itself each call, and has no turn left in which to tell the model so.
            _ => {
                self.phase = Phase::Answered;
                out.reply(Reply::End(Ok(if called { Finish::ToolCalls } else { Finish::Stop })));
            }
        }
    }
}
