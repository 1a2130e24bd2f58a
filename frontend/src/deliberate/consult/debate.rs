//! Finding the five sections in a debater's reply.

use crate::ask::report::Sections;

pub const HEADINGS: [&str; 5] =
    ["Self-correction", "Cross-examination", "Disagreements", "Recommendation", "Both missed"];

/// A heading that comes again, or inside a code block, is part of the text.
pub fn sections(reply: &str) -> Sections {
    let (mut found, mut current, mut in_code) = ([const { None::<String> }; 5], None, false);
    for line in reply.lines() {
        in_code ^= line.trim_start().starts_with("```");
        match heading(line).filter(|&at| !in_code && found[at].is_none()) {
            Some(at) => (current, found[at]) = (Some(at), Some(String::new())),
            None => current.and_then(|at| found[at].as_mut()).into_iter().for_each(|text| text.extend([line, "\n"])),
        }
    }
    let [self_correction, cross_examination, disagreements, recommendation, both_missed] =
        found.map(|text| text.map(|text| text.trim().to_owned()));
    Sections { self_correction, cross_examination, disagreements, recommendation, both_missed }
}

/// Models number their headings, set them in bold, and add to them.
fn heading(line: &str) -> Option<usize> {
    let letters = |text: &str| text.chars().filter(|c| c.is_alphabetic()).collect::<String>().to_lowercase();
    let (words, marked) = (letters(line), line.starts_with('#'));
    HEADINGS.map(letters).iter().position(|heading| words == *heading || (marked && words.starts_with(heading)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headings_are_found_however_they_are_dressed_and_a_missing_one_stays_missing() {
        let reply = "Intro\n**1. Self-correction:**\nNone.\n### Disagreements and rulings\nRecommendation is moot.\n\
                     ```\n# Both missed\n```\n## RECOMMENDATION\n\nShip.\n";
        let expected = Sections {
            self_correction: Some("None.".into()),
            disagreements: Some("Recommendation is moot.\n```\n# Both missed\n```".into()),
            recommendation: Some("Ship.".into()),
            ..Sections::default()
        };
        assert_eq!(sections(reply), expected);
    }
}
