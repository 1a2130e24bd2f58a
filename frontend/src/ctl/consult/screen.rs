//! A job, for people. What is contested comes first.

use crate::{
    api::jobs::Accepted,
    ask::report::{Finding, Findings, Primary, Reply, Report, Tally},
    ctl::council,
    jobs::Summary,
};

pub fn usd(usd: Option<f64>) -> String {
    usd.map_or("unknown".into(), |usd| format!("${usd:.3}"))
}

pub fn plan(Accepted { job_id, effective, estimated_cost: cost, .. }: &Accepted) -> String {
    let seats = effective.vendors.iter().filter_map(|vendor| {
        let entry = effective.per_vendor.get(vendor)?;
        let ignored = (!entry.ignored.is_empty()).then(|| format!(", which ignores {}", entry.ignored.join(", ")));
        let model = entry.unavailable.as_ref().or(entry.model.as_ref())?;
        Some(format!("\n  {vendor}: {model}{}", ignored.unwrap_or_default()))
    });
    let ignored = effective.ignored.iter().map(|field| format!("\n  ignored: {field}"));
    let unpriced =
        if cost.unpriced_calls > 0 { format!(" and {} unpriced", cost.unpriced_calls) } else { String::new() };
    let price =
        cost.usd_low.map(|_| format!(", {} to {} at list price{unpriced}", usd(cost.usd_low), usd(cost.usd_high)));
    let details: String = seats.chain(ignored).collect();
    format!("{job_id}: {}, {} calls{}{details}", effective.mode, cost.calls, price.unwrap_or_default())
}

pub fn closing(Summary { id, state, cost, tokens, retryable, .. }: &Summary) -> String {
    let price = cost.usd.map(|_| format!(", {} at list price", usd(cost.usd))).unwrap_or_default();
    let retry = retryable.then(|| format!("\n`capctl jobs retry {id}` makes the calls that it lacks."));
    format!("{id}: {state}; {} calls, {} tokens{price}{}", cost.calls, tokens.total, retry.unwrap_or_default())
}

pub fn report(report: &Report) -> String {
    let failed = report.answers.iter().filter(|answer| answer.error.is_some());
    let shown: Vec<_> = match report.primary {
        Primary::Answers => report.answers.iter().collect(),
        Primary::Verdicts => failed.collect(),
        Primary::Synthesis | Primary::Debate => {
            report.synthesis.iter().chain(report.debate.iter().flatten()).chain(failed).collect()
        }
    };
    let closing = report.council.as_deref().map(council::report).or_else(|| report.note.clone());
    let sections = report.findings.iter().map(findings).chain(shown.into_iter().map(reply)).chain(closing);
    sections.collect::<Vec<_>>().join("\n\n")
}

fn reply(reply: &Reply) -> String {
    let model = reply.model.as_ref().map(|model| format!(" ({model})")).unwrap_or_default();
    let role = reply.role.as_ref().map(|role| format!(": {role}")).unwrap_or_default();
    let body = reply.text.clone().or_else(|| Some(format!("Failed: {}", reply.error.as_ref()?))).unwrap_or_default();
    let cut = if reply.truncated { "\n[The output limit cut this short.]" } else { "" };
    format!("== {}{model}{role}\n\n{}{cut}", reply.vendor, body.trim_end())
}

fn findings(Findings { summary: Tally { total, upheld, refuted, disputed }, verdicts, .. }: &Findings) -> String {
    let mut claims: Vec<_> = verdicts.iter().collect();
    claims.sort_by_key(|claim| claim.consensus);
    let count = format!("Of {total} claims: {disputed} disputed, {refuted} refuted, {upheld} upheld.");
    claims.into_iter().map(finding).chain([count]).collect::<Vec<_>>().join("\n\n")
}

fn finding(Finding { id, claim, consensus, verdicts, missing, .. }: &Finding) -> String {
    // Indented, so that no text can pass for another claim's line.
    let indented = |text: &str| text.replace('\n', "\n      ");
    let votes = verdicts.iter().map(|vote| {
        let confidence = vote.confidence.as_str().map(|level| format!(" ({level} confidence)")).unwrap_or_default();
        format!("\n  {}: {}", vote.vendor, indented(&format!("{}{confidence}. {}", vote.verdict, vote.reason)))
    });
    let votes: String = votes.chain(missing.iter().map(|vendor| format!("\n  {vendor}: no verdict"))).collect();
    format!("{} {id}: {}{votes}", consensus.to_string().to_uppercase(), indented(claim))
}
