//! Directives, written `[[name:value]]` in a prompt or a [`Rule`], that steer an answer. The last of a name wins.
//!
//! | Directive | Effect |
//! |---|---|
//! | `say:TEXT` | the answer, sent a word at a time; `ok` by default |
//! | `ballot:TEXT` | the reply to a council's ballot prompt; a valid ballot by default |
//! | `think:TEXT` | thinking, sent before the answer |
//! | `call:NAME JSON` | calls a tool in place of the answer, until a tool result arrives; repeat it for parallel calls |
//! | `wait:MS`, `gap:MS` | a pause before the first word, and between words |
//! | `hold:N` | stops after N words until the test releases it |
//! | `fail:KIND` | see [`Rejection`] and [`Ending`] |
//! | `times:N` | only the first N requests with this script and model fail |

use std::time::Duration;

use strum::EnumString;

use super::Prompt;

/// A failure that arrives as an HTTP status, before any output.
#[derive(Clone, Copy, Debug, EnumString, Eq, Hash, PartialEq)]
#[strum(serialize_all = "lowercase")]
pub enum Rejection {
    Auth,
    /// A 403 for one model, from a login that works.
    Forbidden,
    Quota,
    /// A 429 that passes by itself.
    Throttled,
    Overloaded,
    Server,
    Context,
    Model,
    Invalid,
}

/// How a stream ends, after its words.
#[derive(Clone, Copy, Debug, Default, EnumString, Eq, Hash, PartialEq)]
#[strum(serialize_all = "lowercase")]
pub enum Ending {
    #[default]
    Whole,
    Refusal,
    /// The model reached its output limit.
    Length,
    /// The stream closes without its last events.
    Cut,
    /// The vendor reports an overload inside the stream.
    Midstream,
}

#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub struct ToolCall {
    pub name: String,
    pub arguments: String,
}

#[derive(Clone, Debug, Default, Eq, Hash, PartialEq)]
pub struct Script {
    pub say: String,
    pub ballot: Option<String>,
    pub think: String,
    pub calls: Vec<ToolCall>,
    pub wait: Duration,
    pub gap: Duration,
    pub hold: Option<usize>,
    pub rejection: Option<Rejection>,
    pub ending: Ending,
    pub times: Option<usize>,
}

impl Script {
    pub fn read<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
        let mut script = Self { say: "ok".into(), ..Self::default() };
        for (name, value) in texts.flat_map(directives) {
            script.set(name, value);
        }
        script
    }

    fn set(&mut self, name: &str, value: &str) {
        let pause = || Duration::from_millis(value.parse().unwrap_or_default());
        match name {
            "say" => self.say = value.into(),
            "ballot" => self.ballot = Some(value.into()),
            "think" => self.think = value.into(),
            "call" => {
                let (name, arguments) = value.split_once(' ').unwrap_or((value, "{}"));
                self.calls.push(ToolCall { name: name.into(), arguments: arguments.into() });
            }
            "wait" => self.wait = pause(),
            "gap" => self.gap = pause(),
            "hold" => self.hold = value.parse().ok(),
            "fail" => (self.rejection, self.ending) = (value.parse().ok(), value.parse().unwrap_or_default()),
            "times" => self.times = value.parse().ok(),
            _ => {}
        }
    }
}

fn directives(mut text: &str) -> impl Iterator<Item = (&str, &str)> {
    let bodies = std::iter::from_fn(move || {
        let (_, rest) = text.split_once("[[")?;
        let close = rest.find("]]")?;
        // A value may itself end in brackets, as a JSON array does.
        text = rest[close..].trim_start_matches(']');
        Some(&rest[..rest.len() - text.len() - "]]".len()])
    });
    bodies.filter_map(|body| body.split_once(':'))
}

/// Directives for requests whose prompt the test does not write, such as a council's.
#[derive(Default)]
pub struct Rule {
    pub(super) directives: String,
    model: String,
    text: Option<String>,
}

impl Rule {
    pub fn new(directives: &str) -> Self {
        Self { directives: directives.into(), ..Self::default() }
    }

    /// Narrows the rule to model ids that contain `part`.
    pub fn for_model(self, part: &str) -> Self {
        Self { model: part.into(), ..self }
    }

    /// Narrows the rule to prompts that contain `text`.
    pub fn for_text(self, text: &str) -> Self {
        Self { text: Some(text.into()), ..self }
    }

    pub(super) fn matches(&self, prompt: &Prompt) -> bool {
        prompt.model.contains(&self.model) && self.text.as_ref().is_none_or(|text| prompt.mentions(text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_keeps_its_own_brackets_and_the_last_of_a_name_wins() {
        let script =
            Script::read(["[[say:first]] [[fail:quota]]", "[[fail:cut]] and [[say:[[1],[2]]]] [[open"].into_iter());
        assert_eq!((script.say.as_str(), script.rejection, script.ending), ("[[1],[2]]", None, Ending::Cut));
    }
}
