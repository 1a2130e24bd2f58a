//! Reading a ballot from a member's reply. What is not a whole ballot is an abstention, and is never guessed at.

use serde::Deserialize;
use serde_json::{Value, json};

use super::json::{last_json, strict_object};
use crate::ask::council::Placing;

#[derive(Debug, Deserialize)]
pub struct Entry {
    #[serde(flatten)]
    pub placing: Placing,
    #[serde(default)]
    pub errors: Vec<String>,
}

/// Strict enough for every vendor. The rank comes last, so that it is written after its grounds.
pub fn schema(labels: &[&str]) -> String {
    let entry = strict_object(&json!({
        "label": { "type": "string", "enum": labels },
        "errors": { "type": "array", "items": { "type": "string" } },
        "reason": { "type": "string" },
        "rank": { "type": "integer" },
    }));
    strict_object(&json!({ "ranking": { "type": "array", "items": entry } })).to_string()
}

/// The entries, best first, or the reason for the abstention.
pub fn read(reply: &str, labels: &[&str]) -> Result<Vec<Entry>, &'static str> {
    let mut value = last_json(reply).ok_or("its reply holds no JSON")?;
    let mut list = value.get_mut("ranking").map(Value::take).unwrap_or(value);
    // Models write null for a field that they have nothing to put in.
    let written = list.as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut);
    written.for_each(|entry| entry.retain(|_, field| !field.is_null()));
    let mut entries = Vec::<Entry>::deserialize(list).map_err(|_| "the last JSON in its reply is not a ballot")?;
    let held = |label: &&str| entries.iter().any(|entry| entry.placing.label == *label);
    if entries.len() != labels.len() || !labels.iter().all(held) {
        return Err("its ballot does not hold each of its labels once");
    }
    if entries.iter().any(|entry| entry.placing.rank == 0) {
        return Err("its ballot has a rank below 1");
    }
    entries.iter_mut().for_each(|entry| entry.errors.retain(|error| !error.trim().is_empty()));
    entries.sort_by_key(|entry| entry.placing.rank);
    Ok(entries)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ballot(ranks: &[(&str, Value)]) -> String {
        let entries: Vec<_> = ranks.iter().map(|(label, rank)| json!({ "label": label, "rank": rank })).collect();
        json!({ "ranking": entries }).to_string()
    }

    fn order(reply: &str) -> Result<String, &'static str> {
        Ok(read(reply, &["A", "B"])?.into_iter().map(|entry| entry.placing.label).collect())
    }

    #[test]
    fn the_last_json_counts_whatever_surrounds_it() {
        let (quoted, own) = (ballot(&[("A", json!(1)), ("B", json!(2))]), ballot(&[("A", json!(7)), ("B", json!(1))]));
        assert_eq!(order(&format!("One says {quoted} [é {{ but:\n```json\n{own}\n```\nDone.")), Ok("BA".into()));
        assert!(order(&format!("{quoted} but {}", &own[..own.len() - 3])).is_err());
    }

    #[test]
    fn null_fields_and_a_citation_after_it_do_not_spoil_a_ballot() {
        let own = r#"[{"label": "A", "errors": null, "rank": 2}, {"label": "B", "reason": null, "rank": 1}]"#;
        assert_eq!(order(&format!("{own} See [1], [] and {{}}.")), Ok("BA".into()));
        assert!(order(&format!(r#"{own} or rather {{"ranking": [{{"errors": [], "#)).is_err());
    }

    #[test]
    fn a_tie_is_a_ballot() {
        assert_eq!(order(&ballot(&[("A", json!(1)), ("B", json!(1))])), Ok("AB".into()));
    }

    #[test]
    fn anything_else_is_an_abstention() {
        let a = ("A", json!(1));
        for other in [("A", json!(2)), ("C", json!(2)), ("B", json!(0)), ("B", json!(-1)), ("B", json!("2"))] {
            assert!(order(&ballot(&[a.clone(), other.clone()])).is_err(), "{other:?}");
        }
        assert!(order(&ballot(&[a.clone(), ("B", json!(2)), ("B", json!(3))])).is_err());
        assert!(order(&ballot(&[a])).is_err() && order("A, then B").is_err() && order(&"[".repeat(5000)).is_err());
    }
}
