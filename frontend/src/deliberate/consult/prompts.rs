//! What vendors are asked, beyond the caller's own prompt.

use capitoline_proto::{Part, Prompt, fence};

use super::{Claim, debate::HEADINGS};
use crate::deliberate::prompts::{conversation, prompt};

const MERGER: &str = "\
You merge answers that several models wrote independently to the same request. The reader will act on what you write, \
and needs to know both what is solid and what is contested.

- Begin with the best single answer that the responses support. Follow the request's instructions on language and depth.
- Then set out where the responses disagree: who says what, which side you find right and why, or what would settle it. \
Never average conflicting claims, and never leave a conflict out.
- Keep what only one response noticed if it matters, and mark a precise claim that only one makes as unconfirmed.
- Assert nothing that no response supports. One of them may be your own; it earns no favour.
- Agreement is not proof. Do not turn it into a probability.";

const DEBATER: &str = "\
You and other models answered the same request independently. You now see every answer, your own included. Your aim is \
the right answer: neither to win nor to agree. Concede what is shown to be wrong, and hold to what is not, however \
many say otherwise. Be specific: quote the claim, and give the evidence or the reasoning that decides it.";

/// What goes under each of the debate's headings.
const SECTIONS: [&str; 5] = [
    "What was wrong, overstated or missing in your own answer.",
    "The errors and weak points in each of the other answers.",
    "Each point on which the answers conflict, with your ruling on it and the reason.",
    "One recommendation, with no menu of options.",
    "What matters and is in none of the answers.",
];

const VERIFIER: &str = "\
You check claims that someone is about to rely on. Try to refute each one: look for a counterexample, redo the \
calculation, trace the code, and ask whether the evidence shows what is claimed or only something near it.

The verdict is \"upheld\" only if the claim survives that and you can substantiate it as stated, from the evidence, the \
context or established knowledge. It is \"refuted\" if it is false, overstated, or cannot be substantiated; say which in \
the reason. Judge each claim by itself. Confident wording is no evidence.";

/// Each of `answers` is a name and a text.
pub fn synthesis(question: &Prompt, answers: &[(&str, &str)]) -> Prompt {
    second_round(MERGER, question, answers, "# Your reply\n\nNow write the merged answer.".into())
}

pub fn debate(question: &Prompt, answers: &[(&str, &str)], own: &str) -> Prompt {
    let sections = HEADINGS.iter().zip(SECTIONS).map(|(heading, content)| format!("\n\n## {heading}\n{content}"));
    let task = format!(
        "# Your reply\n\nYour own answer is the one marked \"answer of {own}\". Write these five sections, under exactly \
         these headings even if you write in another language. Where you have nothing to say, say so.{}",
        sections.collect::<String>()
    );
    second_round(DEBATER, question, answers, task)
}

fn second_round(role: &str, question: &Prompt, answers: &[(&str, &str)], task: String) -> Prompt {
    let mut sections = vec![conversation(question), "# Responses".into()];
    sections.extend(answers.iter().map(|(name, text)| fence(&format!("answer of {name}"), text)));
    sections.push(task);
    prompt(role, question, &sections)
}

pub fn verify(claims: &[Claim], context: Option<&str>, system: Option<&str>) -> Prompt {
    let mut sections = Vec::new();
    sections.extend(context.map(|context| format!("# Context\n\n{}", fence("context", context))));
    sections.push("# Claims".into());
    for claim in claims {
        sections.push(format!("id: {}\n{}", serde_json::json!(claim.id), fence("claim", &claim.claim)));
        sections.extend(claim.evidence.as_ref().map(|evidence| fence("evidence for it", evidence)));
    }
    sections.push(format!(
        "# Your verdicts\n\nEnd your reply with one JSON object of this form:\n\
         {{\"verdicts\": [{{\"id\": \"…\", \"reason\": \"…\", \"verdict\": \"upheld or refuted\", \
         \"confidence\": \"low, medium or high\"}}]}}\n\
         It must hold exactly one entry for each of the {} ids above, and no other.",
        claims.len()
    ));
    let role = system.map_or(VERIFIER.to_owned(), |system| format!("{VERIFIER}\n\n{system}"));
    prompt(&role, &Prompt::default(), &sections)
}

/// A conversation as one text, for the record.
pub fn transcript(prompt: &Prompt) -> String {
    match (&prompt.turns[..], prompt.parts().collect::<Vec<_>>().as_slice()) {
        ([_], [Part::Text(text)]) => text.clone(),
        _ => conversation(&Prompt { turns: prompt.turns.clone(), ..Prompt::default() }),
    }
}
