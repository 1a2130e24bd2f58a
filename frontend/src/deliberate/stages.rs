//! A council's three stages. Each adds what happened to the record.

use std::{slice, sync::Arc};

use capitoline_config as config;
use capitoline_proto::{Finish, Prompt};

use super::{
    ballot,
    brief::Brief,
    clerk::{Clerk, Heard, Step, Unheard},
    holdings::Holdings,
    prompts,
    seating::{self, Misses},
    tally,
};
use crate::{
    ask::{
        Answer, Ask, Completion,
        council::{Abstention, Ballot, Dissent, Lost, Member, Progress, Record, Shape, Stage},
    },
    dispatch::Model,
    error::ApiError,
};

pub const JUDGE: &str = "judge";

pub fn answer_step<'a>(seat: &'a config::Seat, brief: &'a Brief) -> Step<'a> {
    Step {
        stage: Stage::Answers,
        seat: &seat.family,
        chain: &seat.chain,
        effort: seat.effort,
        brief,
        barred: &[],
        holdings: None,
        judges: false,
    }
}

pub fn judge_step<'a>(judge: &'a config::Judge, brief: &'a Brief, barred: &'a [Arc<Model>]) -> Step<'a> {
    Step {
        stage: Stage::Synthesis,
        seat: JUDGE,
        chain: &judge.chain,
        effort: judge.effort,
        brief,
        barred,
        holdings: None,
        judges: true,
    }
}

/// One answer for each of the record's members, in the order of the seats. There is at least one.
pub async fn answers(
    clerk: &Clerk<'_>,
    seats: &[config::Seat],
    brief: &Brief,
    record: &mut Record,
) -> Result<Vec<Heard>, ApiError> {
    let holdings = Holdings::default();
    let steps: Vec<_> =
        seats.iter().map(|seat| Step { holdings: Some(&holdings), ..answer_step(seat, brief) }).collect();
    steps.iter().for_each(|step| clerk.reserve(step));
    let families: Vec<_> = steps.iter().map(|step| step.seat).collect();
    open(clerk, Stage::Answers, steps.len(), format!("Asking {}", families.join(", "))).await;
    let results = clerk.hear_all(&steps, |_, result| {
        let news = news(&result);
        (result, news)
    });
    let (mut answers, mut misses) = (Vec::new(), Vec::new());
    for (family, result) in families.into_iter().map(String::from).zip(results.await) {
        match result {
            Ok(heard) => {
                record.members.push(member(family, &heard));
                answers.push(heard);
            }
            Err(unheard) => {
                let (model, error) = unheard.misses.cause();
                let (model, tried) = (model.map(String::from), unheard.misses.listed());
                record.lost.push(Lost { family, model, reason: error.to_string(), tried });
                misses.push(unheard.misses);
            }
        }
    }
    let labels = seating::labels(&record.deliberation_id, answers.len());
    record.members.iter_mut().zip(labels).for_each(|(member, label)| member.label = label);
    if answers.is_empty() { Err(Misses::from_iter(misses).cause().1) } else { Ok(answers) }
}

pub fn news(result: &Result<Heard, Unheard>) -> String {
    match result {
        Ok(heard) => format!("{} answered in {:.1} s", heard.model.name, heard.ms as f64 / 1000.0),
        Err(unheard) => format!("{} ({})", Progress::LOST, unheard.misses.cause().1.code),
    }
}

fn member(family: String, heard: &Heard) -> Member {
    let Completion { answer, effort, .. } = &heard.completion;
    Member {
        family,
        model: heard.model.name.clone(),
        effort: *effort,
        label: String::new(),
        answer: answer.text.clone(),
        truncated: answer.finish == Finish::Length,
        ms: heard.ms,
        tokens: answer.tokens,
        fell_back_from: heard.fell_back_from.clone(),
    }
}

pub async fn rankings(clerk: &Clerk<'_>, question: &Prompt, record: &mut Record) {
    let unpaid = record.members.iter().filter(|member| clerk.replay(Stage::Rankings, &member.family).is_none()).count();
    if unpaid > 0 && clerk.context.caller.afford(unpaid + 1).is_err() {
        record.shape = Shape::Fast;
        return record
            .remark("This key has too few calls left today for ballots and a judge, so the answers are unranked.");
    }
    let members = &record.members;
    let papers: Vec<_> = (0..members.len()).map(|own| paper(question, members, own)).collect();
    let steps = members.iter().zip(&papers).map(|(member, (brief, _))| Step {
        stage: Stage::Rankings,
        seat: &member.family,
        chain: slice::from_ref(&member.model),
        effort: member.effort.unwrap_or_default(),
        brief,
        barred: &[],
        holdings: None,
        judges: false,
    });
    let steps: Vec<_> = steps.collect();
    open(clerk, Stage::Rankings, steps.len(), "Each member ranks the others' answers".into()).await;
    let results = clerk.hear_all(&steps, |at, result| {
        let reply = result.map_err(|unheard| unheard.misses.cause().1.to_string());
        let entries = reply.and_then(|heard| Ok(ballot::read(&heard.completion.answer.text, &papers[at].1)?));
        let news = format!("{} {}", members[at].model, if entries.is_ok() { "voted" } else { "abstained" });
        (entries, news)
    });
    for (member, result) in members.iter().zip(results.await) {
        let by = signature(member, members);
        match result {
            Err(reason) => record.abstained.push(Abstention { by, reason }),
            Ok(entries) => {
                let named =
                    entries.iter().flat_map(|entry| entry.errors.iter().map(|error| (&entry.placing.label, error)));
                record.dissent.extend(named.map(|(label, error)| Dissent {
                    label: label.clone(),
                    by: by.clone(),
                    error: error.clone(),
                }));
                record.rankings.push(Ballot { by, ranking: entries.into_iter().map(|entry| entry.placing).collect() });
            }
        }
    }
    record.aggregate = tally::tally(&record.rankings);
    match record.rankings.len() {
        0 => record.remark("Every member abstained, so the answers are unranked."),
        1 => record.remark("Only one ballot was cast. It leaves out its author's answer, so none ranks first."),
        _ => {}
    }
}

/// What one member is asked to rank, and the labels that its ballot must hold.
fn paper<'a>(question: &Prompt, members: &'a [Member], own: usize) -> (Brief, Vec<&'a str>) {
    let others: Vec<_> = seating::others(members, own).collect();
    let labels: Vec<_> = others.iter().map(|member| member.label.as_str()).collect();
    let ask = Ask { prompt: prompts::ballot(question, &others), ..Ask::default() };
    (Brief::new(ask).asking_for(ballot::schema(&labels)), labels)
}

/// A member's model, with its seat where one model fills several.
fn signature(member: &Member, members: &[Member]) -> String {
    let shared = members.iter().any(|other| other.model == member.model && other.family != member.family);
    if shared { format!("{} ({})", member.model, member.family) } else { member.model.clone() }
}

/// The judge's answer or, failing that, the best of the members'.
pub async fn synthesis(
    clerk: &Clerk<'_>,
    settings: &config::Council,
    ask: Ask,
    mut answers: Vec<Heard>,
    record: &mut Record,
) -> Completion {
    let brief = Brief::new(Ask { prompt: prompts::synthesis(&ask.prompt, record), ..ask });
    let barred: Vec<_> = answers.iter().filter(|_| !settings.judge_allow_member).map(|it| it.model.clone()).collect();
    open(clerk, Stage::Synthesis, 1, "The judge writes the answer".into()).await;
    let Unheard { misses, spoken, refused, .. } = match clerk.hear(&judge_step(&settings.judge, &brief, &barred)).await
    {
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
        clerk.report(Progress { stage: Stage::Synthesis, done: 1, total: 1, line }).await;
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
    let place = |member: &Member| {
        let own = record.aggregate.iter().find(|standing| standing.label == member.label && !leaders.is_empty());
        own.map(|own| record.aggregate.iter().filter(|other| other.average_rank < own.average_rank).count())
    };
    let at = (0..members.len()).min_by_key(|&at| (members[at].truncated, place(&members[at]))).unwrap_or(0);
    let which = match (place(&members[at]), at) {
        (Some(0), _) => "a top-ranked",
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

async fn open(clerk: &Clerk<'_>, stage: Stage, total: usize, line: String) {
    clerk.report(Progress { stage, done: 0, total, line }).await;
}
