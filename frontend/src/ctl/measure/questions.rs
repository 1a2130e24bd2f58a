//! A file of questions, and the check of a reply against the known answer.

use std::path::Path;

use icu_normalizer::ComposingNormalizer;
use serde::Deserialize;
use serde_json::Value;

use crate::ctl::{Outcome, terminal, written};

const MARKER: &str = "answer:";

#[derive(Deserialize)]
#[serde(try_from = "Written")]
pub struct Question {
    text: String,
    /// Normalised. Any one of them is right.
    accepted: Vec<String>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `question` and `answer`")]
struct Written {
    question: String,
    answer: Value,
}

impl TryFrom<Written> for Question {
    type Error = &'static str;

    fn try_from(Written { question, answer }: Written) -> Result<Self, Self::Error> {
        let one = |answer: &Value| match answer {
            Value::String(text) => Some(normalised(text)).filter(|text| !text.is_empty() && !text.contains('\n')),
            Value::Number(_) | Value::Bool(_) => Some(normalised(&answer.to_string())),
            _ => None,
        };
        let accepted: Option<Vec<_>> =
            answer.as_array().map_or(std::slice::from_ref(&answer), Vec::as_slice).iter().map(one).collect();
        let accepted = accepted.filter(|accepted| !accepted.is_empty());
        let accepted = accepted.ok_or("`answer` must be a line of text, a number, or a list of those")?;
        if question.trim().is_empty() { Err("`question` is blank") } else { Ok(Self { text: question, accepted }) }
    }
}

impl Question {
    pub fn prompt(&self) -> String {
        format!("{}\n\nEnd your reply with a line of the form \"ANSWER: <the answer alone, with no unit>\".", self.text)
    }

    pub fn accepts(&self, given: &str) -> bool {
        self.accepted.contains(&normalised(given))
    }
}

pub fn read(path: &Path) -> Outcome<Vec<Question>> {
    let (name, text) = (path.display(), written::read(path)?);
    let mistake = |what: String| {
        terminal::inert(&format!(r#"{name}: {what}; each question is like {{"question": "2 + 2?", "answer": "4"}}"#))
    };
    let questions: Vec<_> = if text.trim_start().starts_with('[') {
        serde_json::from_str(&text).map_err(|error| mistake(error.to_string()))?
    } else {
        let numbered = (1..).zip(serde_json::Deserializer::from_str(&text).into_iter());
        let each = numbered.map(|(number, read)| read.map_err(|error| mistake(format!("question {number}: {error}"))));
        each.collect::<Result<_, _>>()?
    };
    if questions.is_empty() { Err(format!("{name} holds no question").into()) } else { Ok(questions) }
}

/// What follows a reply's last `ANSWER:`.
pub fn final_answer(reply: &str) -> Option<&str> {
    let start = reply.to_ascii_lowercase().rfind(MARKER)? + MARKER.len();
    reply[start..].lines().map(bare).find(|line| !line.is_empty())
}

/// Without the emphasis, quotes and full stop that models put around an answer.
fn bare(text: &str) -> &str {
    let decoration = |c: char| c.is_whitespace() || "*`\"'“”$".contains(c);
    text.trim_start_matches(decoration).trim_end_matches(|c| decoration(c) || c == '.')
}

/// Case, spacing and how an accent is encoded do not count, nor do a number's thousands separators and trailing zeros.
fn normalised(text: &str) -> String {
    let text = ComposingNormalizer::new_nfc().normalize(bare(text));
    let text = text.to_lowercase().replace('−', "-").split_whitespace().collect::<Vec<_>>().join(" ");
    let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
    let digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    let mut groups = whole.trim_start_matches('-').split(',');
    if groups.clone().all(digits) && groups.by_ref().skip(1).all(|group| group.len() == 3) && digits(fraction) {
        return format!("{}.{}", whole.replace(',', ""), fraction.trim_end_matches('0')).trim_end_matches('.').into();
    }
    text.replace(", ", ",")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn right(answer: &str, reply: &str) -> bool {
        let question: Question = serde_json::from_str(&format!(r#"{{"question":"q","answer":{answer}}}"#)).unwrap();
        final_answer(reply).is_some_and(|given| question.accepts(given))
    }

    #[test]
    fn the_last_answer_line_counts_however_it_is_dressed() {
        assert!(right("1250.5", "İ think the answer: 7.\n**Answer:** `1,250.50`.\nDone"));
        assert!(right(r#"["New York", "NYC"]"#, "ANSWER:\n\nnew  york"));
        assert!(right(r#""Citta\u0300""#, "ANSWER: città"));
    }

    #[test]
    fn a_near_miss_or_a_hedge_is_wrong() {
        for reply in ["12", "ANSWER: 120", "ANSWER: 1,2", "ANSWER: -12", "ANSWER: 12 or 13", "ANSWER: 12\nANSWER: 13"] {
            assert!(!right("12", reply), "{reply}");
        }
    }
}

#[cfg(test)]
mod properties {
    use capitoline_properties::check;
    use serde_json::json;

    use super::*;

    #[test]
    fn a_questions_own_answer_is_right_however_it_is_dressed_and_no_other_is() {
        check(1000, |draw| {
            let answer = [draw.text().replace(['\n', '\r'], " "), draw.words(5, &["1", "0", "000", ",", ".", "-"])];
            let answer = draw.pick(&answer);
            let written = json!({ "question": draw.saying(), "answer": answer });
            let Ok(question) = serde_json::from_value::<Question>(written.clone()) else {
                return assert!(!answer.contains(|c: char| c.is_alphanumeric() && c != '0'), "{written}");
            };
            assert!(question.prompt().starts_with(written["question"].as_str().unwrap()));
            let (before, (open, close)) = (draw.text(), draw.pick(&[("", ""), ("** `", "`."), ("\n\n", "\nDone")]));
            let right = |answer: &str| {
                let reply = format!("{before}Answer: no\nANSWER:{open}{answer}{close}");
                final_answer(&reply).is_some_and(|given| question.accepts(given))
            };
            assert!(right(&answer) && !right(&format!("7{answer}")), "{answer:?}");
        });
    }
}
