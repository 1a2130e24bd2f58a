//! A job's result, in the order in which it is best read.

use askama::{Template, filters::HtmlSafe};

use super::{council::Sitting, markdown, show};
use crate::ask::report::{Finding, Reply, Report, Sections, Verdict, Vote};

type Section = fn(&Sections) -> &Option<String>;

const SECTIONS: [(&str, Section); 5] = [
    ("Self-correction", |all| &all.self_correction),
    ("Cross-examination", |all| &all.cross_examination),
    ("Disagreements", |all| &all.disagreements),
    ("Recommendation", |all| &all.recommendation),
    ("What all missed", |all| &all.both_missed),
];

/// A debater, and what it wrote under a heading.
type Column<'a> = (&'a Reply, Option<&'a str>);

#[derive(Template)]
#[template(path = "result.html")]
pub struct Reading<'a> {
    report: &'a Report,
    council: Option<Sitting<'a>>,
    /// Best first, where they were ranked.
    answers: Vec<&'a Reply>,
    /// Disputed first, then refuted.
    findings: Vec<&'a Finding>,
    /// The debaters whose replies have sections, and the others.
    debate: (Vec<&'a Reply>, Vec<&'a Reply>),
}

impl HtmlSafe for Reading<'_> {}

impl<'a> Reading<'a> {
    pub fn new(report: &'a Report) -> Self {
        let (council, mut answers) = (report.council.as_deref().map(Sitting::new), Vec::from_iter(&report.answers));
        if let Some(council) = &council {
            answers.sort_by_key(|answer| council.order(&answer.vendor));
        }
        let mut findings: Vec<_> = report.findings.iter().flat_map(|found| &found.verdicts).collect();
        findings.sort_by_key(|finding| finding.consensus);
        let has_sections = |reply: &&Reply| reply.sections.as_ref().is_some_and(|all| *all != Sections::default());
        Self { report, council, answers, findings, debate: report.debate.iter().flatten().partition(has_sections) }
    }

    fn is_unjudged(&self) -> bool {
        self.council.as_ref().is_some_and(|council| council.record.judge.model.is_none())
    }

    /// Each section's heading, and what each debater wrote under it.
    fn sections(&self) -> Vec<(&'static str, Vec<Column<'_>>)> {
        let column =
            |reply: &'a Reply, of: Section| (reply, reply.sections.as_ref().and_then(|all| of(all).as_deref()));
        let row = |(heading, of)| (heading, self.debate.0.iter().map(|reply| column(reply, of)).collect());
        SECTIONS.into_iter().filter(|_| !self.debate.0.is_empty()).map(row).collect()
    }

    fn tone(verdict: &Verdict) -> &'static str {
        match verdict {
            Verdict::Disputed => "warn",
            Verdict::Refuted => "bad",
            Verdict::Upheld => "good",
        }
    }

    fn confidence(vote: &Vote) -> Option<String> {
        let written = &vote.confidence;
        (!written.is_null()).then(|| written.as_str().map_or_else(|| written.to_string(), String::from))
    }
}
