//! What is left of a run that was cut short, or that did worse than the one before it.

use super::{Effective, debate};
use crate::{
    ask::{
        progress::Stage,
        report::{Primary, Reply, Report},
    },
    deliberate::{Minute, seating},
};

/// The answers and the debate's replies that have been paid for, in the order of the vendors.
pub fn report_so_far(job_id: &str, effective: &Effective, mut minutes: Vec<Minute>) -> Report {
    let place = |minute: &Minute| effective.vendors.iter().position(|vendor| *vendor == minute.reply.vendor);
    minutes.sort_by_key(|minute| place(minute).unwrap_or(usize::MAX));
    let said = |stage| minutes.iter().filter(move |minute| minute.stage == stage).map(|minute| minute.reply.clone());
    let answers: Vec<_> = said(Stage::Answers).collect();
    let replies = answers.iter().zip(seating::labels(job_id, answers.len())).filter_map(|(answer, label)| {
        let reply = said(Stage::Debate).find(|reply| reply.vendor == answer.vendor)?;
        Some(Reply {
            role: Some(Stage::Debate.to_string()),
            sections: reply.text.as_deref().map(debate::sections),
            label: (effective.blind == Some(true)).then_some(label),
            ..reply
        })
    });
    let debate = Some(replies.collect::<Vec<_>>()).filter(|replies| !replies.is_empty());
    Report { answers, debate, ..Report::default() }
}

/// Whether a retry's conclusion is no match for the one that it would replace.
pub fn falls_short(report: &Report, earlier: &Report) -> bool {
    let broken_debate = report.debate.iter().flatten().any(|reply| reply.error.is_some());
    worth(report) < worth(earlier) || (broken_debate && worth(report) == worth(earlier) && worth(earlier) > 0)
}

/// Comparable only between runs of one job.
fn worth(report: &Report) -> usize {
    match report.primary {
        Primary::Answers => 0,
        Primary::Synthesis => 1 + usize::from(!report.lacks_judge()),
        Primary::Debate => report.debate.iter().flatten().filter(|reply| reply.error.is_none()).count(),
        Primary::Verdicts => report.findings.iter().flat_map(|it| &it.verdicts).map(|it| it.verdicts.len()).sum(),
    }
}

/// The earlier conclusion, with the retry's answers and its account of what went wrong.
pub fn fall_back(report: Report, earlier: Report) -> Report {
    // Verdicts are read out of the answers, so the two stay together.
    let answers = if earlier.findings.is_some() { earlier.answers } else { report.answers };
    let mut report = Report { answers, note: report.note, ..earlier };
    report.remark("The retry did not complete its result, so that of an earlier run stands, without any newer answer.");
    report
}
