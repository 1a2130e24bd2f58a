//! A council's last stage: the judge writes the answer, or a member's stands in for it.

use capitoline_config as config;

use crate::{
    ask::{
        Answer, Ask, Completion,
        council::{Member, Record},
        progress::Stage,
    },
    deliberate::{
        brief::Brief,
        clerk::Clerk,
        prompts,
        step::{Heard, Step, Unheard},
        tally,
    },
};

/// The judge's answer or, failing that, the best of the members'.
pub async fn hear(
    clerk: &Clerk<'_>,
    settings: &config::Council,
    ask: Ask,
    mut answers: Vec<Heard>,
    record: &mut Record,
) -> Completion {
    let brief = Brief::new(Ask { prompt: prompts::synthesis(&ask.prompt, record), ..ask });
    let barred: Vec<_> = answers.iter().filter(|_| !settings.judge_allow_member).map(|it| it.model.clone()).collect();
    clerk.open(Stage::Synthesis, 1, "The judge writes the answer").await;
    let step = Step::of_judge(&settings.judge, &brief, &barred);
    let Unheard { misses, spoken, refused, .. } = match clerk.hear(&step).await {
        Ok(heard) => {
            (record.judge.model, record.judge.fell_back_from) = (Some(heard.model.name.clone()), heard.fell_back_from);
            return heard.completion;
        }
        Err(unheard) => unheard,
    };
    let (at, which) = stand_in(record);
    let best = answers.swap_remove(at);
    record.judge.fell_back_from = misses.listed();
    let (name, cause) = (&best.model.name, misses.cause().1);
    record.remark(&format!("No judge finished ({cause}). This is {which} answer, as {name} wrote it."));
    if spoken.trim().is_empty() {
        let line = format!("No judge finished ({}): this is the answer of {name}", cause.code);
        clerk.close(Stage::Synthesis, 1, &line).await;
        return repeat(clerk, best.completion).await;
    }
    // Words that have gone out cannot be taken back, so the reader is told where they end.
    let what = if refused { "The model that wrote the above refused to answer" } else { "The answer above broke off" };
    let text = format!("\n\n---\n\n*{what}. Another answer follows.*\n\n{}", best.completion.answer.text);
    clerk.say(&text).await;
    Completion { answer: Answer { text: spoken + &text, ..best.completion.answer }, ..best.completion }
}

/// The member whose answer is given for want of a judge's, and the words for it. Whole answers come first.
pub fn stand_in(record: &Record) -> (usize, &'static str) {
    let (members, leaders) = (&record.members, tally::leaders(&record.aggregate, record.members.len()));
    let place = |member: &Member| record.place(member).filter(|_| !leaders.is_empty());
    let at = (0..members.len()).min_by_key(|&at| (members[at].truncated, place(&members[at]))).unwrap_or(0);
    let which = match (place(&members[at]), at) {
        (Some(1), _) => "a top-ranked",
        (Some(_), _) => "the best-ranked whole",
        (None, 0) => "the first seat's",
        (None, _) => "the first whole",
    };
    (at, which)
}

/// Gives the client a member's own answer.
pub async fn repeat(clerk: &Clerk<'_>, completion: Completion) -> Completion {
    clerk.say(&completion.answer.text).await;
    completion
}
