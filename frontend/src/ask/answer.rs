//! An answer, in pieces and whole.

use capitoline_proto::{Delta, Effort, Finish, Tokens, ToolCall};
use tokio::sync::mpsc;

use super::{council::Record, progress::Progress};

/// What happens before a call ends.
#[derive(Debug, Clone)]
pub enum Event {
    Delta(Delta),
    Progress(Progress),
}

/// Where events go as they happen. With none, nothing reaches the client early, so a call can be repeated.
pub type Sink<'a> = Option<&'a mpsc::Sender<Event>>;

/// Who follows a deliberation. Words that have gone to no one can be taken back, and another model asked.
#[derive(Clone, Copy, Default)]
pub struct Audience<'a> {
    pub progress: Sink<'a>,
    pub words: Sink<'a>,
}

impl<'a> Audience<'a> {
    pub fn of_progress(progress: Sink<'a>) -> Self {
        Self { progress, words: None }
    }
}

impl<'a> From<Sink<'a>> for Audience<'a> {
    fn from(sink: Sink<'a>) -> Self {
        Self { progress: sink, words: sink }
    }
}

/// What a model said.
#[derive(Debug, Clone, Default)]
pub struct Answer {
    pub text: String,
    pub reasoning: String,
    pub refusal: String,
    pub tool_calls: Vec<ToolCall>,
    /// In base64.
    pub image: Option<String>,
    pub finish: Finish,
    /// The stop sequence that ended it, if one did.
    pub stopped_at: Option<String>,
    pub tokens: Tokens,
    /// The provider's own usage block, as JSON.
    pub raw_usage: String,
    /// The id that really answered, where the provider reports one.
    pub cli_model_id: Option<String>,
}

impl Answer {
    pub fn add(&mut self, delta: &Delta) {
        match delta {
            Delta::Text(text) => self.text.push_str(text),
            Delta::Reasoning(text) => self.reasoning.push_str(text),
            Delta::Refusal(text) => self.refusal.push_str(text),
            Delta::ToolCall { id, name } => {
                self.tool_calls.push(ToolCall { id: id.clone(), name: name.clone(), arguments: String::new() });
            }
            Delta::ToolArguments { index, json } => {
                if let Some(call) = self.tool_calls.get_mut(*index as usize) {
                    call.arguments.push_str(json);
                }
            }
            Delta::Image(image) => self.image = Some(image.clone()),
        }
    }

    /// The model ended its turn by its own choice, having said nothing.
    pub fn is_empty(&self) -> bool {
        let silent = self.text.trim().is_empty() && self.tool_calls.is_empty() && self.image.is_none();
        silent && self.stopped_at.is_none() && matches!(self.finish, Finish::Stop | Finish::ToolCalls)
    }

    /// The words of a refusal, if this is one and it has any.
    pub fn refusal(&self) -> Option<&str> {
        let words = [&self.refusal, &self.text].into_iter().find(|words| !words.is_empty())?;
        (self.finish == Finish::Refusal).then_some(words)
    }
}

/// An answer, and how it came about.
#[derive(Debug, Clone, Default)]
pub struct Completion {
    pub answer: Answer,
    pub provider: String,
    pub effort: Option<Effort>,
    pub ignored: Vec<String>,
    pub council: Option<Box<Record>>,
}
