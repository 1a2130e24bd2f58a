//! What holds for any ballot.

use capitoline_properties::{Draw, check};
use serde_json::{Value, json};

use super::ballot;
use crate::ask::council::Placing;

const LABELS: [&str; 3] = ["A", "B", "C"];

/// What models write around their JSON.
pub fn prose(draw: &mut Draw<'_>) -> String {
    draw.words(5, &["So", " ", "\n", ": ", "```json\n", "```", "[1]", "[é", "{}", "{x}", "]", "}", "don't "])
}

/// As it is written, and its placings, best first.
fn cast(draw: &mut Draw<'_>) -> (Value, Vec<Placing>) {
    let placing = |label: &str| Placing { label: label.into(), rank: 1 + draw.upto(3) as u64, reason: draw.text() };
    let mut placings = LABELS.map(placing).to_vec();
    draw.shuffle(&mut placings);
    let written = if draw.flag() { json!(placings) } else { json!({ "ranking": placings }) };
    placings.sort_by_key(|placing| placing.rank);
    (written, placings)
}

fn read(reply: &str) -> Option<Vec<Placing>> {
    Some(ballot::read(reply, &LABELS).ok()?.into_iter().map(|entry| entry.placing).collect())
}

#[test]
fn a_members_last_ballot_counts_and_never_one_that_it_quotes() {
    check(500, |draw| {
        let ((quoted, _), (own, placings)) = (cast(draw), cast(draw));
        let (before, own) = (format!("{}{quoted}{}. ", prose(draw), prose(draw)), draw.written(&own));
        let reply = format!("{before}{own}{}", prose(draw));
        assert_eq!(read(&reply).as_ref(), Some(&placings), "{reply}");

        // Up to its first quotation mark, a ballot cannot be told from prose.
        let begun = own.find('"').unwrap() + 1;
        let cut = &own[..own.floor_char_boundary(begun + draw.upto(own.len() - begun - 1))];
        let list_is_whole = own[cut.len()..].trim_start() == "}";
        assert_eq!(read(&format!("{before}{cut}")), list_is_whole.then_some(placings), "{before}{cut}");
    });
}

#[test]
fn a_damaged_ballot_places_each_answer_once_or_abstains() {
    check(1000, |draw| {
        let (mut written, donor) = (cast(draw).0, json!([cast(draw).0, { "errors": ["", "e"], "rank": 0 }]));
        draw.list(2, |draw| draw.damage_json(&mut written, &donor));
        let mut reply = draw.written(&written);
        draw.list(1, |draw| draw.damage_text(&mut reply));
        let Some(placings) = read(&reply) else { return };
        let mut labels: Vec<_> = placings.iter().map(|placing| &placing.label).collect();
        labels.sort();
        assert_eq!(labels, LABELS, "{reply}");
        assert!(placings[0].rank > 0 && placings.is_sorted_by_key(|placing| placing.rank), "{reply}");
    });
}
