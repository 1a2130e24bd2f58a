//! A council's three stages. Each adds what happened to the record.

use std::{slice, sync::Arc};

use capitoline_config as config;
use capitoline_proto::{Delta, Prompt};

use super::{
    ballot,
    brief::Brief,
    clerk::{Clerk, Heard, Step, Unheard},
    prompts,
    seating::{self, Misses},
    tally,
};
use crate::{
    ask::{
        Answer, Ask, Completion, Event,
        council::{Abstention, Ballot, Dissent, Lost, Member, Progress, Record, Stage},
    },
    dispatch::Model,
    error::ApiError,
};

pub const JUDGE: &str = "judge";

pub fn answer_step<'a>(seat: &'a config::Seat, brief: &'a Brief) -> Step<'a> {
    Step { stage: Stage::Answers, seat: &seat.family, chain: &seat.chain, effort: seat.effort, brief, barred: &[] }
}

pub fn judge_step<'a>(judge: &'a config::Judge, brief: &'a Brief, barred: &'a [Arc<Model>]) -> Step<'a> {
    Step { stage: Stage::Synthesis, seat: JUDGE, chain: &judge.chain, effort: judge.effort, brief, barred }
}

/// One answer for each of the record's members, in the order of the seats. There is at least one.
pub async fn answers(
    clerk: &Clerk<'_>,
    seats: &[config::Seat],
    brief: &Brief,
    record: &mut Record,
) -> Result<Vec<Heard>, ApiError> {
    let steps: Vec<_> = seats.iter().map(|seat| answer_step(seat, brief)).collect();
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
                record.lost.push(Lost { family, model: model.map(String::from), reason: error.to_string() });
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
        Err(unheard) => format!("lost ({})", unheard.misses.cause().1.code),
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
        ms: heard.ms,
        tokens: answer.tokens,
        fell_back_from: heard.fell_back_from.clone(),
    }
}

pub async fn rankings(clerk: &Clerk<'_>, question: &Prompt, record: &mut Record) {
    let members = &record.members;
    let papers: Vec<_> = (0..members.len()).map(|own| paper(question, members, own)).collect();
    let steps = members.iter().zip(&papers).map(|(member, (brief, _))| Step {
        stage: Stage::Rankings,
        seat: &member.family,
        chain: slice::from_ref(&member.model),
        effort: member.effort.unwrap_or_default(),
        brief,
        barred: &[],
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
    if record.rankings.is_empty() {
        record.remark("Every member abstained, so the answers are unranked.");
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
    let Unheard { misses, spoken, .. } = match clerk.hear(&judge_step(&settings.judge, &brief, &barred), true).await {
        Ok(heard) => {
            (record.judge.model, record.judge.fell_back_from) = (Some(heard.model.name.clone()), heard.fell_back_from);
            return heard.completion;
        }
        Err(unheard) => unheard,
    };
    let leaders = tally::leaders(&record.aggregate);
    let top = record.members.iter().position(|member| leaders.contains(&member.label.as_str()));
    let (best, which) =
        (answers.swap_remove(top.unwrap_or(0)), if top.is_some() { "a top-ranked" } else { "the first seat's" });
    record.judge.fell_back_from = misses.listed();
    let (name, cause) = (&best.model.name, misses.cause().1);
    record.remark(&format!("No judge finished ({cause}). This is {which} answer, as {name} wrote it."));
    if spoken.trim().is_empty() {
        let line = format!("No judge finished ({}): this is the answer of {name}", cause.code);
        clerk.report(Progress { stage: Stage::Synthesis, done: 1, total: 1, line }).await;
        return repeat(clerk, best.completion).await;
    }
    // Words that have gone out cannot be taken back, so the reader is told where they end.
    let text =
        format!("\n\n---\n\n*The answer above broke off. A whole one follows.*\n\n{}", best.completion.answer.text);
    clerk.tell(Event::Delta(Delta::Text(text.clone()))).await;
    Completion { answer: Answer { text: spoken + &text, ..best.completion.answer }, ..best.completion }
}

/// Gives the client a member's own answer.
pub async fn repeat(clerk: &Clerk<'_>, completion: Completion) -> Completion {
    clerk.tell(Event::Delta(Delta::Text(completion.answer.text.clone()))).await;
    completion
}

async fn open(clerk: &Clerk<'_>, stage: Stage, total: usize, line: String) {
    clerk.report(Progress { stage, done: 0, total, line }).await;
}
