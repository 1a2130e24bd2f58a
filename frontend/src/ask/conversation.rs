//! From a client's list of messages to the turns that every provider takes.

use std::collections::BTreeSet;

use capitoline_config::Limits;
use capitoline_proto::{Part, Prompt, Role, Turn};

use crate::error::{ApiError, excerpt};

/// Stands for the user where the client gave the model the last word, or only a system prompt.
const GO_ON: &str = "Continue.";

#[derive(Default)]
pub struct Conversation {
    system: Vec<String>,
    turns: Vec<Turn>,
    messages: usize,
    /// The last message was the user's, and blank.
    ends_blank: bool,
}

impl Conversation {
    /// No CLI takes instructions in mid-conversation, so they all join the system prompt, in order.
    pub fn instruct(&mut self, text: String) {
        self.system.extend((!text.is_empty()).then_some(text));
    }

    /// Vendors refuse blank text, and two turns in a row by one side.
    pub fn say(&mut self, role: Role, mut parts: Vec<Part>) {
        self.messages += 1;
        parts.retain(|part| !matches!(part, Part::Text(text) if text.trim().is_empty()));
        self.ends_blank = role == Role::User && parts.is_empty();
        match self.turns.last_mut() {
            Some(turn) if turn.role == role => turn.parts.extend(parts),
            _ if parts.is_empty() => {}
            _ => self.turns.push(Turn { role, parts }),
        }
    }

    pub fn ends_with_assistant(&self) -> bool {
        !self.ends_blank && self.turns.last().is_some_and(|turn| turn.role == Role::Assistant)
    }

    /// `param` is the field that held the messages.
    pub fn finish(mut self, limits: &Limits, param: &str) -> Result<Prompt, ApiError> {
        if self.messages + self.system.len() > limits.messages {
            return Err(ApiError::field(param, format!("there are over {} (limits.messages)", limits.messages)));
        }
        if self.ends_blank || (self.turns.is_empty() && self.system.is_empty()) {
            return Err(ApiError::field(param, "there is nothing to answer: end with a message that is not blank"));
        }
        if self.turns.last().is_none_or(|turn| turn.role != Role::User) {
            self.say(Role::User, vec![Part::Text(GO_ON.into())]);
        }
        pair_tools(&mut self.turns).map_err(|problem| ApiError::field(param, problem))?;
        let system = if self.system.len() == 1 { self.system.remove(0) } else { self.system.join("\n\n") };
        Ok(Prompt { system, turns: self.turns, ..Prompt::default() })
    }
}

/// A CLI drops a result that has no call, and makes up one for a call that has none. Results also go first in their
/// turn, as vendors require.
fn pair_tools(turns: &mut [Turn]) -> Result<(), String> {
    let mut awaited = BTreeSet::new();
    for turn in turns {
        if turn.role == Role::User {
            turn.parts.sort_by_key(|part| !matches!(part, Part::ToolResult { .. }));
        }
        for part in &turn.parts {
            match part {
                Part::ToolCall(call) if !awaited.insert(call.id.clone()) => {
                    return Err(format!("two tool calls have the id {}", excerpt(&call.id, 80)));
                }
                Part::ToolResult { call_id, .. } if !awaited.remove(call_id) => {
                    return Err(format!(
                        "the result for {} does not follow a tool call with that id",
                        excerpt(call_id, 80)
                    ));
                }
                _ => {}
            }
        }
        if let Some(id) = awaited.first().filter(|_| turn.role == Role::User) {
            return Err(format!("the tool call {} is not followed by its result", excerpt(id, 80)));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use Role::{Assistant, User};

    use super::*;

    fn turns(messages: &[(Role, &str)]) -> Result<Vec<(Role, usize)>, ApiError> {
        let mut conversation = Conversation::default();
        messages.iter().for_each(|&(role, text)| conversation.say(role, vec![Part::Text(text.into())]));
        let limits = capitoline_config::Config::layered(None, None).unwrap().limits;
        Ok(conversation.finish(&limits, "messages")?.turns.iter().map(|turn| (turn.role, turn.parts.len())).collect())
    }

    #[test]
    fn blank_messages_go_and_their_neighbours_merge() {
        assert_eq!(turns(&[(User, "a"), (Assistant, " "), (User, "b")]), Ok(vec![(User, 2)]));
    }

    #[test]
    fn the_user_has_the_last_word() {
        assert_eq!(turns(&[(User, "a"), (Assistant, "b")]), Ok(vec![(User, 1), (Assistant, 1), (User, 1)]));
    }

    #[test]
    fn each_tool_call_needs_its_result_and_each_result_its_call() {
        let call = Part::ToolCall(capitoline_proto::ToolCall { id: "a".into(), ..Default::default() });
        let (result, text) = (Part::ToolResult { call_id: "a".into(), text: String::new() }, Part::Text("x".into()));
        let paired = |asked: &Part, told: &Part| {
            pair_tools(&mut [
                Turn { role: Assistant, parts: vec![asked.clone()] },
                Turn { role: User, parts: vec![told.clone()] },
            ])
        };
        assert!(paired(&call, &result).is_ok() && paired(&call, &text).is_err() && paired(&text, &result).is_err());
    }

    #[test]
    fn a_blank_question_is_refused() {
        assert!(turns(&[]).is_err());
        assert!(turns(&[(User, "a"), (Assistant, "b"), (User, "\n")]).is_err());
    }
}
