//! A council's record, for people.

use super::terminal;
use crate::ask::council::{Member, Record};

/// The ranking, the dissent, and whatever went wrong.
pub fn report(record: &Record) -> String {
    let author = |label: &str| record.members.iter().find(|member| member.label == label).map_or("", |it| &it.model);
    let dissent =
        record.dissent.iter().map(|named| format!("{} on {}: {}", named.by, author(&named.label), named.error));
    let lost = record.lost.iter().map(|lost| format!("{}: {}", lost.family, lost.reason));
    let abstained = record.abstained.iter().map(|abstention| format!("{}: {}", abstention.by, abstention.reason));
    let cut = record.members.iter().filter(|member| member.truncated).map(|member| member.model.clone());
    let no_dissent = !record.rankings.is_empty() && record.dissent.is_empty();
    let judge = record.judge.model.as_deref().unwrap_or("none");
    let sections = [
        Some(ranking(record)),
        no_dissent.then(|| "No ballot named an error.".into()),
        list("Dissent", dissent),
        list("Abstained", abstained),
        list("Lost seats", lost),
        list("Cut at the output limit", cut),
        record.note.clone(),
        Some(format!("Judge: {judge}. Calls: {}. Deliberation: {}", record.calls, record.deliberation_id)),
    ];
    terminal::inert(&sections.into_iter().flatten().collect::<Vec<_>>().join("\n\n"))
}

fn ranking(record: &Record) -> String {
    let place = |member: &Member| record.aggregate.iter().position(|standing| standing.label == member.label);
    let mut members: Vec<_> = record.members.iter().collect();
    members.sort_by_key(|member| place(member).unwrap_or(usize::MAX));
    let rows = members.into_iter().map(|member| {
        let standing = record.standing(member);
        let rank = standing.map_or("unranked".into(), |standing| format!("{:.2}", standing.average_rank));
        let votes = standing.map_or(0, |standing| standing.votes).to_string();
        [member.family.clone(), member.model.clone(), rank, votes, member.label.clone()]
    });
    terminal::table(["SEAT", "MODEL", "AVERAGE RANK", "VOTES", "LABEL"], rows)
}

fn list(heading: &str, items: impl Iterator<Item = String>) -> Option<String> {
    let lines: String = items.map(|item| format!("\n- {}", item.replace('\n', "\n  "))).collect();
    (!lines.is_empty()).then(|| format!("{heading}:{lines}"))
}
