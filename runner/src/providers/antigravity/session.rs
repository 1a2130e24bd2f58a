//! One call through agy. Its deltas can repeat text, or hold a draft, so only its final result is passed on.

use std::path::PathBuf;

use capitoline_proto::{Call, Delta, Failure, Finish, Reply, Tokens};
use serde_json::Value;

use super::{
    failure,
    guard::{Job, used_a_tool},
    home, input, picture,
};
use crate::providers::{Action, Actions, Session};

pub struct AgySession {
    job: Job,
    model: Option<String>,
    artifacts: Option<PathBuf>,
    tokens: Tokens,
    /// The model's latest response ran to its end.
    whole: bool,
    /// The model has called the tool or the subagent that draws.
    tried: bool,
    /// What stderr or a step has said went wrong, in case no result says.
    trouble: Option<Failure>,
}

impl Session for AgySession {
    fn warm(&mut self, _: &mut Actions) {}

    fn begin(&mut self, call: &Call, out: &mut Actions) {
        match input::message(&call.prompt) {
            Ok(message) => out.send(&message),
            Err(failure) => return out.end(Err(failure)),
        }
        // Open input keeps agy alive, and with it the directory that an image is to be read from.
        if self.job != Job::Draw {
            out.push(Action::CloseStdin);
        }
        self.model.take().into_iter().for_each(|model| out.reply(Reply::Model(model)));
    }

    fn stdout(&mut self, line: &[u8], out: &mut Actions) {
        let Ok(line) = serde_json::from_slice::<Value>(line) else { return };
        match line["event"].as_str() {
            Some("init") if self.job.is_locked_down(&line["init"]) => {
                self.model = line["init"]["model"].as_str().map(String::from);
                self.artifacts = line["conversation_id"].as_str().and_then(home::artifacts);
                out.push(Action::Ready);
            }
            Some("init") => out.end(Err(Failure::BadOutput("the CLI did not start locked down".into()))),
            Some("step_update") => self.step(&line["step_update"], out),
            Some("result") => self.result(&line["result"], out),
            _ => {}
        }
    }

    fn stderr(&mut self, line: &[u8], out: &mut Actions) {
        let line = String::from_utf8_lossy(line);
        // After either of these agy waits: for someone to sign in, or for another prompt.
        let waits = ["Authentication required.", "warning: ignoring unsupported stream input"];
        match classify(&line) {
            Some(failure) if waits.iter().any(|lead| line.starts_with(lead)) => out.end(Err(failure)),
            failure => self.trouble = failure.or(self.trouble.take()),
        }
    }

    fn read(&mut self, file: Option<Vec<u8>>, out: &mut Actions) {
        let Some(image) = picture::delta(file) else { return self.exited(out) };
        out.delta(image);
        out.end(Ok(Finish::Stop));
    }

    fn exited(&mut self, out: &mut Actions) {
        out.end(Err(self.trouble.take().unwrap_or(Failure::Crashed)));
    }
}

impl AgySession {
    pub fn new(job: Job) -> Self {
        Self { job, model: None, artifacts: None, tokens: Tokens::default(), whole: false, tried: false, trouble: None }
    }

    fn step(&mut self, step: &Value, out: &mut Actions) {
        if !self.job.allows(step) {
            return out.end(Err(used_a_tool()));
        }
        if step["step_type"] == "agent_response" {
            self.whole = step["state"] == "DONE";
        }
        self.tried |= matches!(step["tool_name"].as_str(), Some("generate_image" | "invoke_subagent"));
        if let Some(failure) = step["tool_info"]["error"]["message"].as_str().and_then(classify) {
            self.trouble = Some(failure);
        }
        self.count(&step["usage"], out);
    }

    fn count(&mut self, usage: &Value, out: &mut Actions) {
        if usage.is_object() {
            self.tokens += tokens(usage);
            out.reply(Reply::Usage { tokens: self.tokens, raw: usage.to_string() });
        }
    }

    fn result(&mut self, result: &Value, out: &mut Actions) {
        // It sums the steps.
        self.tokens = Tokens::default();
        self.count(&result["usage"], out);
        let (verdict, response) = (self.verdict(result), result["response"].as_str().unwrap_or_default());
        match (self.job, verdict, self.artifacts.take()) {
            (Job::Draw, Ok(Finish::Stop), Some(folder)) => {
                self.trouble.get_or_insert_with(|| picture::excuse(response, self.tried));
                out.push(Action::Read { folder, prefix: picture::PREFIX });
            }
            (Job::Draw, Ok(Finish::Refusal), _) => {
                out.end(Err(Failure::Rejected("its safety filters blocked it".into())));
            }
            (Job::Draw, Ok(_), _) => out.end(Err(picture::excuse(response, self.tried))),
            (_, Ok(finish), _) => {
                // agy adds a line break of its own.
                let prose = || response.strip_suffix('\n').unwrap_or(response).into();
                let json = Some(&result["structured_output"]).filter(|json| !json.is_null());
                out.delta(Delta::Text(json.map_or_else(prose, Value::to_string)));
                out.end(Ok(finish));
            }
            (_, Err(failure), _) => out.end(Err(failure)),
        }
    }

    fn verdict(&self, result: &Value) -> Result<Finish, Failure> {
        let error = result["error"].as_str().unwrap_or_default();
        let answered = self.whole && result["response"].as_str().is_some_and(|text| !text.trim().is_empty());
        match (result["status"].as_str(), result["finished_reason"].as_str()) {
            _ if result["denied_actions"].get(0).is_some() => Err(used_a_tool()),
            (_, Some("print_timeout")) => Err(Failure::Timeout),
            (Some("CANCELED" | "INTERRUPTED"), _) | (_, Some("interrupted")) => Err(Failure::Cut),
            (Some("SUCCESS"), None) => Ok(Finish::Stop),
            _ if failure::is_refusal(error) => Ok(Finish::Refusal),
            // agy reports an overload even when its own next attempt got through.
            _ if answered && failure::is_overload(error) => Ok(Finish::Stop),
            _ => Err(match (classify(error).or(self.trouble.clone()), failure::rejection(error)) {
                (Some(Failure::Rejected(_)), Some(reason)) => Failure::Rejected(reason.into()),
                (Some(failure), _) => failure,
                (None, _) => Failure::BadOutput("the CLI ended the call with no answer".into()),
            }),
        }
    }
}

fn classify(text: &str) -> Option<Failure> {
    failure::classify(text, capitoline_host::now())
}

/// agy counts thinking within the output, and cache reads apart from the input.
fn tokens(usage: &Value) -> Tokens {
    let count = |name| usage[name].as_u64().unwrap_or(0);
    let (cached, reasoning) = (count("cache_read_tokens"), count("thinking_tokens"));
    let (input, output) =
        (count("input_tokens").saturating_add(cached), count("output_tokens").saturating_sub(reasoning));
    Tokens { input, cached, output, reasoning }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn outcome(state: &str, result: &Value) -> Vec<Action> {
        let (mut session, mut out) = (AgySession::new(Job::Write), Actions::default());
        session.step(&json!({"step_type": "agent_response", "state": state, "text_delta": "HaHalf"}), &mut out);
        session.result(result, &mut out);
        out.collect()
    }

    #[test]
    fn an_overload_does_not_cost_an_answer_that_is_whole() {
        let result = json!({"status": "ERROR", "response": "Half\n", "error": "UNAVAILABLE (code 503)"});
        let answer = [Reply::Delta(Delta::Text("Half".into())), Reply::End(Ok(Finish::Stop))];
        assert_eq!(outcome("DONE", &result)[..2], answer.map(Action::Reply));
        let failure = Failure::Vendor { retry_after_s: None };
        assert_eq!(outcome("ACTIVE", &result)[0], Action::Reply(Reply::End(Err(failure))));
    }

    #[test]
    fn prose_pauses_images_only_if_it_blames_the_quota_after_a_try() {
        let (spent, numbered) = ("The subagent met a quota error (429).", "I could not draw room 429.");
        for (tool, prose, kind) in [
            ("generate_image", spent, "quota"),
            ("schedule", spent, "bad_output"),
            ("generate_image", numbered, "bad_output"),
        ] {
            let (mut session, mut out) = (AgySession::new(Job::Draw), Actions::default());
            session.step(&json!({"step_type": "tool", "tool_name": tool}), &mut out);
            session.result(&json!({"status": "SUCCESS", "response": prose}), &mut out);
            let Some(Action::Reply(Reply::End(Err(failure)))) = out.next() else { panic!("{out:?}") };
            assert_eq!(<&str>::from(&failure), kind, "{tool}: {prose}");
        }
    }

    #[test]
    fn a_success_that_ended_early_is_none() {
        let result = json!({"status": "SUCCESS", "response": "Half", "finished_reason": "print_timeout"});
        assert_eq!(outcome("DONE", &result)[0], Action::Reply(Reply::End(Err(Failure::Timeout))));
    }
}
