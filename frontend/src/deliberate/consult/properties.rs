//! What holds for any consultation's request, and for any verdicts.

use std::collections::HashSet;

use capitoline_config::Config;
use capitoline_properties::{Draw, check};
use serde_json::{Value, json};

use super::{Claim, Mode, Order, Request, verify};
use crate::{
    ask::report::{Reply, Report, Verdict},
    deliberate::properties::prose,
};

#[test]
fn a_request_that_is_taken_keeps_its_texts_through_storage() {
    let config = Config::layered(None, None).unwrap();
    let donor = json!([
        { "name": "n", "tags": ["t"], "effort": "high", "temperature": 2, "maxTokens": 1, "blind": true },
        { "schema": { "type": "string" }, "schema_name": "s", "id": "c1" },
    ]);
    check(500, |draw| {
        let claims = json!([draw.saying(), { "id": 7, "claim": draw.saying(), "evidence": draw.text() }]);
        let mode = draw.pick(&["verify", "fanout", "debate", "council"]);
        let mut body = json!({ "mode": mode, "prompt": draw.saying(), "system": draw.text(), "claims": claims });
        let sound = draw.list(3, |draw| draw.damage_json(&mut body, &donor)).is_empty();
        let request = body.is_object().then(|| serde_json::from_value::<Request>(body.clone()).ok()).flatten();
        let order = request.and_then(|mut it| it.check().and_then(|()| Order::draft(&mut it, &config)).ok());
        let Some(order) = order else { return assert!(!sound, "{body}") };
        let order: Order = serde_json::from_str(&json!(order).to_string()).unwrap();

        let said = |text: &Value| text.as_str().filter(|text| !text.trim().is_empty()).map(String::from);
        assert_eq!((&order.prompt, &order.system), (&said(&body["prompt"]), &said(&body["system"])));
        if order.mode != Mode::Verify {
            return assert!(order.prompt.is_some(), "{body}");
        }
        let written = body["claims"].as_array().unwrap().iter().map(|it| said(it.get("claim").unwrap_or(it)));
        assert!(written.eq(order.claims.iter().map(|it| Some(it.claim.clone()))), "{body}");
        assert_eq!(order.claims.iter().map(|it| &it.id).collect::<HashSet<_>>().len(), order.claims.len(), "{body}");
    });
}

/// A vendor's reply, and its vote on each claim.
fn ruling(draw: &mut Draw<'_>, claims: &[Claim]) -> (Reply, Vec<Option<Verdict>>) {
    let words = [("upheld", Some(Verdict::Upheld)), (" Refuted", Some(Verdict::Refuted)), ("not upheld", None)];
    let mut entries = vec![json!({ "id": "invented", "verdict": "upheld" })];
    let vote = |claim: &Claim| {
        let given: Vec<_> = (0..draw.pick(&[1, 1, 1, 0, 2])).map(|_| draw.pick(&words)).collect();
        entries.extend(given.iter().map(|(word, _)| json!({ "id": claim.id, "reason": draw.text(), "verdict": word })));
        if let [(_, verdict)] = given[..] { verdict } else { None }
    };
    let votes = claims.iter().map(vote).collect();
    draw.shuffle(&mut entries);
    let written = if draw.flag() { json!(entries) } else { json!({ "verdicts": entries }) };
    let text = format!("{}. {}{}", prose(draw), draw.written(&written), prose(draw));
    (Reply { text: Some(text), ..Reply::default() }, votes)
}

#[test]
fn a_claim_is_settled_only_by_one_and_the_same_verdict_from_every_vendor() {
    let claims = ["c1", "2", "é"].map(|id| Claim { id: id.into(), claim: String::new(), evidence: None });
    check(500, |draw| {
        let (answers, votes): (Vec<_>, Vec<_>) = (0..=draw.upto(2)).map(|_| ruling(draw, &claims)).unzip();
        let mut report = Report { answers, ..Report::default() };
        verify::conclude(&mut report, &claims);
        assert_eq!(report.findings.is_some(), votes.iter().flatten().any(Option::is_some), "{report:?}");
        for (at, finding) in report.findings.iter().flat_map(|it| it.verdicts.iter().enumerate()) {
            let settled = votes[0][at].filter(|&first| votes.iter().all(|own| own[at] == Some(first)));
            assert_eq!(finding.consensus, settled.unwrap_or(Verdict::Disputed), "{report:?}");
            assert_eq!(finding.agreed, settled.is_some() && votes.len() > 1, "{report:?}");
            assert!(finding.verdicts.iter().map(|it| it.verdict).eq(votes.iter().filter_map(|own| own[at])));
        }
    });
}
