//! A valid ballot for a council's ballot prompt.
//!
//! It ranks the answers by their text, in alphabetical order, and names an error in each that holds the word `wrong`.

use serde_json::json;

use super::Prompt;

/// An answer as a ballot's or a judge's prompt quotes it.
#[derive(Debug, PartialEq)]
pub struct Quoted<'a> {
    pub label: String,
    pub text: &'a str,
}

impl Prompt {
    pub fn is_ballot(&self) -> bool {
        self.mentions(Self::BALLOT)
    }

    pub fn is_synthesis(&self) -> bool {
        self.mentions(Self::SYNTHESIS)
    }

    /// Words that only a ballot's prompt holds.
    pub const BALLOT: &str = "# Your ballot";
    /// Words that only a judge's prompt holds.
    pub const SYNTHESIS: &str = "# Your reply";

    /// In the order shown. What stands inside a fence is passed over, as a model is told to.
    pub fn quoted_answers(&self) -> Vec<Quoted<'_>> {
        let mut rest = self.last_turn().text.split_once("\n# Responses\n").map_or("", |(_, rest)| rest);
        let next = || {
            let (tag, body) = rest.split_once("\n<Response ")?.1.split_once(">\n")?;
            let text;
            (text, rest) = body.split_once(&format!("\n</Response {tag}>"))?;
            Some(Quoted { label: format!("Response {}", tag.split(' ').next()?), text })
        };
        std::iter::from_fn(next).collect()
    }
}

pub(super) fn cast(prompt: &Prompt) -> String {
    let answers = prompt.quoted_answers();
    let entries = answers.iter().map(|Quoted { label, text }| {
        let rank = 1 + answers.iter().filter(|other| other.text < *text).count();
        let errors =
            Vec::from_iter(text.contains("wrong").then_some("A scripted objection: it says that it is wrong."));
        json!({"label": label, "errors": errors, "reason": "Scripted.", "rank": rank})
    });
    json!({"ranking": entries.collect::<Vec<_>>()}).to_string()
}
