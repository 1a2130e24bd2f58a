//! Reading and counting verdicts. What is not plainly one vendor's one verdict on a claim is no vote.

use serde_json::{Value, json};

use super::{Claim, request::claim_id};
use crate::{
    ask::report::{Finding, Findings, Primary, Reply, Report, Tally, Verdict, Vote},
    deliberate::json::{last_json, strict_object},
};

/// The verdict follows the reason, so that it is written after its grounds.
pub fn schema() -> String {
    let entry = strict_object(&json!({
        "id": { "type": "string" },
        "reason": { "type": "string" },
        "verdict": { "type": "string", "enum": ["upheld", "refuted"] },
        "confidence": { "type": "string", "enum": ["low", "medium", "high"] },
    }));
    strict_object(&json!({ "verdicts": { "type": "array", "items": entry } })).to_string()
}

/// Adds the findings to a report that holds the answers.
pub fn conclude(report: &mut Report, claims: &[Claim]) {
    let (mut votes, mut remarks) = (Vec::new(), Vec::new());
    for answer in &mut report.answers {
        let (own, invented) = read(answer, claims);
        let (vendor, missing) = (&answer.vendor, own.iter().filter(|vote| vote.is_none()).count());
        remarks.extend((missing > 0).then(|| format!("{vendor} gave no verdict on {missing} of the claims.")));
        remarks.extend((invented > 0).then(|| format!("{vendor} ruled on {invented} ids that name no claim.")));
        if missing == claims.len() && answer.text.is_some() {
            answer.unusable_text = answer.text.take();
            answer.error = Some("its reply holds no JSON with a verdict on any of the claims".into());
        }
        votes.push((answer.vendor.clone(), own));
    }
    if report.answers.iter().all(|answer| answer.error.is_some()) {
        return;
    }
    remarks.iter().for_each(|remark| report.remark(remark));
    let verdicts: Vec<_> = claims.iter().enumerate().map(|(at, claim)| count(claim, at, &votes)).collect();
    let ids = |verdict| verdicts.iter().filter(|it| it.consensus == verdict).map(|it| it.id.clone()).collect();
    let [upheld, refuted, disputed]: [Vec<_>; 3] = [Verdict::Upheld, Verdict::Refuted, Verdict::Disputed].map(ids);
    let summary = Tally { total: claims.len(), upheld: upheld.len(), refuted: refuted.len(), disputed: disputed.len() };
    (report.primary, report.findings) =
        (Primary::Verdicts, Some(Findings { summary, disputed, refuted, upheld, verdicts }));
}

/// The vendor's vote on each claim, and the number of its entries that belong to none.
fn read(answer: &Reply, claims: &[Claim]) -> (Vec<Option<Vote>>, usize) {
    let value = answer.text.as_deref().and_then(last_json).unwrap_or_default();
    let entries = value.get("verdicts").unwrap_or(&value).as_array().map(Vec::as_slice).unwrap_or_default();
    let (mut by_claim, mut invented) = (vec![Vec::new(); claims.len()], 0);
    for entry in entries {
        match claim_id(&entry["id"]).and_then(|id| claims.iter().position(|claim| claim.id == id)) {
            Some(at) => by_claim[at].push(entry),
            None => invented += 1,
        }
    }
    let only = |entries: Vec<&Value>| if let [entry] = entries[..] { vote(&answer.vendor, entry) } else { None };
    (by_claim.into_iter().map(only).collect(), invented)
}

fn vote(vendor: &str, entry: &Value) -> Option<Vote> {
    let verdict = match entry["verdict"].as_str()?.trim().to_lowercase().as_str() {
        "upheld" => Verdict::Upheld,
        "refuted" => Verdict::Refuted,
        _ => return None,
    };
    let confidence = Some(&entry["confidence"]).filter(|it| it.is_string() || it.is_number()).cloned();
    let reason = entry["reason"].as_str().unwrap_or_default().into();
    Some(Vote { vendor: vendor.into(), verdict, confidence: confidence.unwrap_or_default(), reason })
}

fn count(claim: &Claim, at: usize, votes: &[(String, Vec<Option<Vote>>)]) -> Finding {
    let verdicts: Vec<_> = votes.iter().filter_map(|(_, own)| own[at].clone()).collect();
    let missing: Vec<_> = votes.iter().filter(|(_, own)| own[at].is_none()).map(|(name, _)| name.clone()).collect();
    let first = verdicts.first().map(|vote| vote.verdict);
    let unanimous = first.filter(|&first| missing.is_empty() && verdicts.iter().all(|vote| vote.verdict == first));
    Finding {
        id: claim.id.clone(),
        claim: claim.claim.clone(),
        agreed: unanimous.is_some() && verdicts.len() > 1,
        consensus: unanimous.unwrap_or(Verdict::Disputed),
        verdicts,
        missing,
    }
}
