//! From a client's list of messages to the turns that every provider takes.

use capitoline_config::Limits;
use capitoline_proto::{Part, Prompt, Role, Turn};

use crate::error::ApiError;

/// Stands for the user where the client gave the model the last word, or only a system prompt.
const GO_ON: &str = "Continue.";

#[derive(Default)]
pub struct Conversation {
    system: Vec<String>,
    turns: Vec<Turn>,
    /// Whose message came last, even if it was blank.
    last: Option<Role>,
    messages: usize,
}

impl Conversation {
    /// No CLI takes instructions in mid-conversation, so they all join the system prompt, in order.
    pub fn instruct(&mut self, text: String) {
        self.system.extend((!text.is_empty()).then_some(text));
    }

    /// Vendors refuse blank text, and two turns in a row by one side.
    pub fn say(&mut self, role: Role, mut parts: Vec<Part>) {
        (self.last, self.messages) = (Some(role), self.messages + 1);
        parts.retain(|part| !matches!(part, Part::Text(text) if text.trim().is_empty()));
        match self.turns.last_mut() {
            Some(turn) if turn.role == role => turn.parts.extend(parts),
            _ if parts.is_empty() => {}
            _ => self.turns.push(Turn { role, parts }),
        }
    }

    /// `param` is the field that held the messages.
    pub fn finish(mut self, limits: &Limits, param: &str) -> Result<Prompt, ApiError> {
        if self.messages + self.system.len() > limits.messages {
            return Err(ApiError::field(param, format!("there are over {} (limits.messages)", limits.messages)));
        }
        if self.turns.last().is_none_or(|turn| turn.role != Role::User) {
            if self.last == Some(Role::User) || (self.turns.is_empty() && self.system.is_empty()) {
                return Err(ApiError::field(param, "there is nothing to answer: end with a message that is not blank"));
            }
            self.say(Role::User, vec![Part::Text(GO_ON.into())]);
        }
        let system = if self.system.len() == 1 { self.system.remove(0) } else { self.system.join("\n\n") };
        Ok(Prompt { system, turns: self.turns, ..Prompt::default() })
    }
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
    fn a_blank_question_is_refused() {
        assert!(turns(&[]).is_err());
        assert!(turns(&[(User, "a"), (Assistant, "b"), (User, "\n")]).is_err());
    }
}
