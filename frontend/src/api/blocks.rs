//! An answer as a row of blocks, each closed before the next opens, which is how Responses and Messages show one.

use capitoline_proto::{Delta, is_json_object};

use crate::ask::Answer;

#[derive(Debug, Clone, PartialEq)]
pub enum Kind {
    Reasoning,
    Text,
    Refusal,
    Call { id: String, name: String },
}

#[derive(Debug, Clone, PartialEq)]
pub struct Block {
    pub kind: Kind,
    /// Of a call, its arguments.
    pub text: String,
}

/// What a stream says next about the block at some index.
#[derive(Debug, PartialEq)]
pub enum Change {
    Open,
    Grow(String),
    Close,
}

#[derive(Default)]
pub struct Blocks {
    pub all: Vec<Block>,
    /// Where each tool call is in `all`.
    calls: Vec<usize>,
    closed: usize,
    /// How much has gone out of the block that is open, if one is.
    sent: Option<usize>,
}

impl Blocks {
    pub fn of(answer: &Answer) -> Self {
        let mut blocks = Self::default();
        blocks.say(Kind::Reasoning, &answer.reasoning);
        blocks.say(Kind::Text, &answer.text);
        blocks.say(Kind::Refusal, &answer.refusal);
        blocks.all.extend(answer.tool_calls.iter().map(|call| Block {
            kind: Kind::Call { id: call.id.clone(), name: call.name.clone() },
            text: call.arguments.clone(),
        }));
        blocks
    }

    pub fn add(&mut self, delta: Delta) -> Vec<(usize, Change)> {
        match delta {
            Delta::Reasoning(text) => self.say(Kind::Reasoning, &text),
            Delta::Text(text) => self.say(Kind::Text, &text),
            Delta::Refusal(text) => self.say(Kind::Refusal, &text),
            Delta::ToolCall { id, name } => {
                self.calls.push(self.all.len());
                self.all.push(Block { kind: Kind::Call { id, name }, text: String::new() });
            }
            Delta::ToolArguments { index, json } => {
                if let Some(&place) = self.calls.get(index as usize) {
                    self.all[place].text.push_str(&json);
                }
            }
            Delta::Image(_) => {}
        }
        self.changes(false)
    }

    /// The answer has ended, so every block closes.
    pub fn end(&mut self) -> Vec<(usize, Change)> {
        self.changes(true)
    }

    fn say(&mut self, kind: Kind, text: &str) {
        match self.all.last_mut() {
            Some(block) if block.kind == kind => block.text.push_str(text),
            _ if text.is_empty() => {}
            _ => self.all.push(Block { kind, text: text.into() }),
        }
    }

    fn changes(&mut self, ended: bool) -> Vec<(usize, Change)> {
        let mut changes = Vec::new();
        while let Some(block) = self.all.get(self.closed) {
            let (index, sent) = (self.closed, self.sent.replace(block.text.len()));
            changes.extend(sent.is_none().then_some((index, Change::Open)));
            let fresh = &block.text[sent.unwrap_or_default()..];
            changes.extend((!fresh.is_empty()).then(|| (index, Change::Grow(fresh.into()))));
            if !ended && (index + 1 == self.all.len() || block.awaits_more()) {
                break;
            }
            changes.push((index, Change::Close));
            (self.closed, self.sent) = (index + 1, None);
        }
        changes
    }
}

impl Block {
    /// Some servers interleave the arguments of parallel calls, so a later call waits until these are whole.
    fn awaits_more(&self) -> bool {
        let whole = || self.text.trim_end().ends_with('}') && is_json_object(&self.text);
        matches!(self.kind, Kind::Call { .. }) && !whole()
    }
}

#[cfg(test)]
mod tests {
    use super::{Change::*, *};

    #[test]
    fn interleaved_calls_go_out_one_after_the_other() {
        let call = |id: &str| Delta::ToolCall { id: id.into(), name: "f".into() };
        let arguments = |index, json: &str| Delta::ToolArguments { index, json: json.into() };
        let grow = |text: &str| Grow(text.into());
        let mut blocks = Blocks::default();
        assert_eq!(blocks.add(Delta::Text("so".into())), [(0, Open), (0, grow("so"))]);
        assert_eq!(blocks.add(call("a")), [(0, Close), (1, Open)]);
        assert_eq!(blocks.add(arguments(0, r#"{"a":{}"#)), [(1, grow(r#"{"a":{}"#))]);
        assert_eq!(blocks.add(call("b")), []);
        assert_eq!(blocks.add(arguments(1, "{}")), []);
        assert_eq!(blocks.add(arguments(0, "}")), [(1, grow("}")), (1, Close), (2, Open), (2, grow("{}"))]);
        assert_eq!(blocks.end(), [(2, Close)]);
    }
}
