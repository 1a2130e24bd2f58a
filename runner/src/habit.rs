//! What calls have in common. An application sends the same model, system prompt and tools with one question after
//! another, and a spare that is primed with them has that much less to do when the next one comes.

use std::{sync::Arc, time::Duration};

use capitoline_proto::{Call, Output, Prompt};
use tokio::time::Instant;

/// A larger opening is not worth holding on to.
const LARGEST: usize = 1 << 20;

/// All of a call that may be sent before its turns.
#[derive(Debug, Clone, PartialEq)]
pub struct Opening(Arc<Call>);

impl Opening {
    pub fn of(call: &Call) -> Option<Self> {
        let Prompt { system, turns: _, tools, tool_choice, one_call, output, sampling } = &*call.prompt;
        let schema = if let Output::Json(schema) = output { schema.len() } else { 0 };
        let declared: usize = tools.iter().map(|tool| tool.description.len() + tool.parameters.len()).sum();
        (system.len() + schema + declared <= LARGEST).then(|| {
            let prompt = Prompt {
                system: system.clone(),
                turns: Vec::new(),
                tools: tools.clone(),
                tool_choice: tool_choice.clone(),
                one_call: *one_call,
                output: output.clone(),
                sampling: sampling.clone(),
            };
            Self(Arc::new(Call { request_id: String::new(), timeout_ms: 0, prompt: prompt.into(), ..call.clone() }))
        })
    }

    pub fn opens(&self, call: &Call) -> bool {
        Self::of(call).as_ref() == Some(self)
    }

    /// It has no turns.
    pub fn call(&self) -> &Call {
        &self.0
    }
}

/// The opening that calls repeat. One call is not enough: priming after each would double the processes started.
#[derive(Default)]
pub struct Habit {
    latest: Option<(Opening, Instant)>,
    repeated: Option<(Opening, Instant)>,
}

impl Habit {
    pub fn note(&mut self, opening: Opening, now: Instant) {
        if [&self.latest, &self.repeated].into_iter().flatten().any(|(known, _)| *known == opening) {
            self.repeated = Some((opening.clone(), now));
        }
        self.latest = Some((opening, now));
    }

    /// Forgets what no call has brought for that long.
    pub fn expire(&mut self, span: Duration, now: Instant) {
        for known in [&mut self.latest, &mut self.repeated] {
            known.take_if(|(_, seen)| now - *seen >= span);
        }
    }

    pub fn opening(&self) -> Option<&Opening> {
        self.repeated.as_ref().map(|(opening, _)| opening)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn opening(system: &str, question: &str) -> Option<Opening> {
        Opening::of(&Call {
            request_id: question.into(),
            for_owner: false,
            provider: "p".into(),
            model: "m".into(),
            effort: None,
            timeout_ms: question.len() as u64,
            prompt: Prompt { system: system.into(), ..Prompt::of(question) }.into(),
        })
    }

    #[test]
    fn two_calls_in_a_row_make_a_habit_which_one_other_does_not_break() {
        let (mut habit, now) = (Habit::default(), Instant::now());
        let mut after = |system, question| {
            habit.note(opening(system, question).unwrap(), now);
            habit.opening().map(|opening| opening.call().prompt.system.clone())
        };
        assert_eq!([after("a", "one"), after("b", "two")], [None, None]);
        let repeated = [after("b", "three"), after("c", "four"), after("b", "five"), after("c", "six")];
        assert_eq!(repeated.map(Option::unwrap), ["b"; 4]);
        assert_eq!(after("c", "seven").unwrap(), "c");
    }

    #[test]
    fn an_opening_that_stops_coming_is_forgotten() {
        let (mut habit, start, minute) = (Habit::default(), Instant::now(), Duration::from_secs(60));
        (0..2).for_each(|_| habit.note(opening("a", "one").unwrap(), start));
        habit.expire(minute, start + minute / 2);
        assert!(habit.opening().is_some());
        habit.expire(minute, start + minute);
        assert!(habit.opening().is_none() && habit.latest.is_none());
    }

    #[test]
    fn a_huge_system_prompt_is_not_held() {
        assert_eq!(opening(&"a".repeat(LARGEST + 1), "one"), None);
    }
}
