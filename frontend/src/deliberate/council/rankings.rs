//! A council's second stage: each member ranks the others' answers.

use std::slice;

use capitoline_proto::Prompt;

use crate::{
    ask::{
        Ask,
        council::{Abstention, Ballot, Dissent, Member, Record, Shape},
        progress::{Ending, Stage},
    },
    deliberate::{
        ballot::{self, Entry},
        brief::Brief,
        clerk::Clerk,
        prompts, seating,
        step::Step,
        tally,
    },
};

pub async fn hear(clerk: &Clerk<'_>, question: &Prompt, record: &mut Record) {
    let unpaid = record.members.iter().filter(|member| clerk.replay(Stage::Rankings, &member.family).is_none()).count();
    if unpaid > 0 && clerk.context.caller.afford(unpaid + 1).is_err() {
        record.shape = Shape::Fast;
        return record
            .remark("This key has too few calls left today for ballots and a judge, so the answers are unranked.");
    }
    let members = &record.members;
    let papers: Vec<_> = (0..members.len()).map(|own| paper(question, members, own)).collect();
    let steps = members.iter().zip(&papers).map(|(member, (brief, _))| {
        let (chain, effort) = (slice::from_ref(&member.model), member.effort.unwrap_or_default());
        Step::new(Stage::Rankings, &member.family, chain, effort, brief)
    });
    let steps: Vec<_> = steps.collect();
    clerk.open(Stage::Rankings, steps.len(), "Each member ranks the others' answers").await;
    let results = clerk.hear_all(&steps, |at, result| {
        let reply = result.map_err(|unheard| unheard.misses.cause().1.to_string());
        let entries = reply.and_then(|heard| Ok(ballot::read(&heard.completion.answer.text, &papers[at].1)?));
        let words = format!("{} {}", members[at].model, if entries.is_ok() { "voted" } else { "abstained" });
        (entries, Ending { lost: false, words })
    });
    let voters: Vec<_> = members.iter().map(|member| signature(member, members)).collect();
    for (by, result) in voters.into_iter().zip(results.await) {
        match result {
            Err(reason) => record.abstained.push(Abstention { by, reason }),
            Ok(entries) => enter(record, by, entries),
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

fn enter(record: &mut Record, by: String, entries: Vec<Entry>) {
    let mut ranking = Vec::new();
    for Entry { placing, errors } in entries {
        let dissent = |error| Dissent { label: placing.label.clone(), by: by.clone(), error };
        record.dissent.extend(errors.into_iter().map(dissent));
        ranking.push(placing);
    }
    record.rankings.push(Ballot { by, ranking });
}
