//! One call through Codex.

use capitoline_proto::{Call, Delta, Failure, Finish, Output, Reply};
use serde_json::Value;

use super::{failure, input, offer, output};
use crate::providers::{Action, Actions, Session, tools};

#[derive(Default)]
pub struct CodexSession {
    thread: String,
    /// The thread has the tools of the coming call.
    primed: bool,
    call: Option<Call>,
    /// The turn has started. Raw items before that are the echo of the history.
    asked: bool,
    /// The last rate limits reported.
    limits: Value,
    text: Paragraphs,
    reasoning: Paragraphs,
    /// The current message is no part of the answer.
    muted: bool,
    /// A message has begun and not ended. Codex never ends one that holds a refusal, whose words it drops.
    unfinished: bool,
    tool_calls: u32,
}

/// Joins the pieces of several messages, with a blank line where one gives way to the next.
#[derive(Default)]
struct Paragraphs {
    begun: bool,
    due: bool,
}

impl Paragraphs {
    fn open(&mut self) {
        self.due = self.begun;
    }

    fn write(&mut self, piece: &Value) -> String {
        self.begun = true;
        let gap = if std::mem::take(&mut self.due) { "\n\n" } else { "" };
        [gap, piece.as_str().unwrap_or_default()].concat()
    }
}

impl Session for CodexSession {
    fn warm(&mut self, out: &mut Actions) {
        input::greeting().iter().for_each(|line| out.send(line));
        out.send(&input::plain_thread());
    }

    fn prime(&mut self, opening: &Call, out: &mut Actions) {
        self.open(opening, out);
        self.primed = true;
    }

    fn begin(&mut self, call: &Call, out: &mut Actions) {
        self.call = Some(call.clone());
        self.open(call, out);
    }

    fn stdout(&mut self, line: &[u8], out: &mut Actions) {
        let Ok(line) = serde_json::from_slice::<Value>(line) else { return };
        if let Some(method) = line["method"].as_str() {
            self.notice(method, &line["params"], out);
        } else if let Some(why) = line["error"]["message"].as_str() {
            out.end(Err(self.refused(why)));
        } else if let Some(thread) = line["result"]["thread"]["id"].as_str().filter(|_| line["id"] == input::THREAD) {
            self.thread = thread.into();
            self.proceed(out);
        }
    }
}

impl CodexSession {
    fn open(&self, call: &Call, out: &mut Actions) {
        if input::needs_own_thread(&call.prompt) && !self.primed {
            out.send(&input::own_thread(&call.prompt));
        } else {
            self.proceed(out);
        }
    }

    /// The thread has started.
    fn proceed(&self, out: &mut Actions) {
        let Some(call) = &self.call else { return out.push(Action::Ready) };
        out.send(&input::history(&self.thread, &call.prompt));
        out.send(&input::turn(&self.thread, call));
    }

    /// An error that names no path is about the call, such as a tool's reserved name.
    fn refused(&self, why: &str) -> Failure {
        if self.call.is_none() || why.contains(" /") {
            return Failure::BadOutput("the CLI refused the call's settings".into());
        }
        Failure::Invalid(format!("Codex refuses the request: {why}"))
    }

    fn notice(&mut self, method: &str, params: &Value, out: &mut Actions) {
        let Some(call) = &self.call else { return };
        let (item, draws) = (&params["item"], call.prompt.output == Output::Image);
        match (method, item["type"].as_str()) {
            ("turn/started", _) => {
                self.asked = true;
                out.reply(Reply::Model(call.model.clone()));
            }
            ("model/rerouted", _) => out.reply(Reply::Model(params["toModel"].as_str().unwrap_or(&call.model).into())),
            ("item/started", Some("agentMessage")) => {
                // Remarks on the way to a JSON answer would spoil it.
                let remark = item["phase"] == "commentary" && call.prompt.output != Output::Text;
                (self.muted, self.unfinished) = (remark, true);
                self.text.open();
            }
            ("item/agentMessage/delta", _) if !draws && !self.muted => {
                out.delta(Delta::Text(self.text.write(&params["delta"])));
            }
            ("item/completed", Some("agentMessage")) => self.unfinished = false,
            ("item/reasoning/summaryPartAdded", _) => self.reasoning.open(),
            ("item/reasoning/summaryTextDelta", _) if !draws => {
                out.delta(Delta::Reasoning(self.reasoning.write(&params["delta"])));
            }
            ("item/completed", Some("imageGeneration")) => image(item, out),
            ("rawResponseItem/completed", Some("function_call")) if self.asked && !draws => self.tool_call(item, out),
            ("rawResponse/completed", _) => self.response_ended(&params["usage"], out),
            ("thread/tokenUsage/updated", _) => out.reply(output::usage(&params["tokenUsage"]["total"])),
            ("account/rateLimits/updated", _) => {
                self.limits = params["rateLimits"].clone();
                if output::binds_the_plan(&self.limits) {
                    out.push(Action::Windows(output::windows(&self.limits)));
                }
            }
            ("turn/completed", _) => out.end(self.verdict(&params["turn"])),
            _ => {}
        }
    }

    /// Codex also asks for the call to be run. That request stays unanswered, which keeps it from going on.
    fn tool_call(&mut self, item: &Value, out: &mut Actions) {
        let Some(call) = &self.call else { return };
        let text = |field: &str| item[field].as_str().unwrap_or_default().to_owned();
        match tools::called(&call.prompt, &item["name"], offer::alias) {
            Ok(name) => out.delta(Delta::ToolCall { id: text("call_id"), name }),
            Err(failure) => return out.end(Err(failure)),
        }
        out.delta(Delta::ToolArguments { index: self.tool_calls, json: text("arguments") });
        self.tool_calls += 1;
    }

    fn response_ended(&self, usage: &Value, out: &mut Actions) {
        out.reply(output::usage(usage));
        if self.tool_calls > 0 {
            out.end(Ok(Finish::ToolCalls));
        }
    }

    fn verdict(&self, turn: &Value) -> Result<Finish, Failure> {
        match turn["status"].as_str() {
            Some("completed") if self.unfinished => Ok(Finish::Refusal),
            Some("completed") => Ok(Finish::Stop),
            Some("failed") => failure::verdict(&turn["error"], &self.limits),
            _ => Err(Failure::Cut),
        }
    }
}

/// The model would go on to comment on its image, which no one reads.
fn image(item: &Value, out: &mut Actions) {
    match item["result"].as_str().filter(|base64| !base64.is_empty()) {
        Some(base64) => {
            out.delta(Delta::Image(base64.into()));
            out.end(Ok(Finish::Stop));
        }
        None => out.end(Err(failure::of_image(&item["failure"]))),
    }
}
