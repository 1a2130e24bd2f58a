//! What a schema can cost. A kilobyte of `$ref`s can take a validator gigabytes or overflow its stack, and it cannot
//! be interrupted, so the walk that it would make at worst is made here first, with a budget.

use serde_json::Value;

const DEEPEST: usize = 200;
const STEPS: usize = 500_000;
/// What one match of a pattern that backtracks counts for.
const BACKTRACKING_STEPS: usize = 200;

/// Keywords whose schemas apply to the value itself, to each of its members, and to each of its items.
const TO_SELF: [&str; 7] = ["allOf", "anyOf", "oneOf", "not", "if", "then", "else"];
const TO_SELF_BY_NAME: [&str; 2] = ["dependentSchemas", "dependencies"];
const TO_MEMBERS: [&str; 3] = ["additionalProperties", "unevaluatedProperties", "propertyNames"];
const TO_ITEMS: [&str; 5] = ["items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"];
/// Keywords that hold schemas by name.
const MAPS: [&str; 4] = ["properties", "patternProperties", "$defs", "definitions"];

const TOO_INTRICATE: &str = "its $refs and alternatives are too deep or too many to check; flatten it";
const NOT_A_POINTER: &str = "each $ref must be local, as #/$defs/Name is; anchors and nested ids are not supported";

/// Whether the schema is fit to compile, whatever it is later applied to.
pub fn check_schema(root: &Value) -> Result<(), &'static str> {
    Walk { root, steps_left: STEPS }.each_part(root)
}

/// The most steps that validating `value`, of `bytes` bytes, can take.
pub fn steps(root: &Value, value: &Value, bytes: usize) -> Result<usize, &'static str> {
    let mut walk = Walk { root, steps_left: STEPS + 4 * bytes };
    walk.apply(root, value, 0).map(|()| STEPS + 4 * bytes - walk.steps_left)
}

struct Walk<'a> {
    root: &'a Value,
    steps_left: usize,
}

impl Walk<'_> {
    fn each_part(&mut self, schema: &Value) -> Result<(), &'static str> {
        self.apply(schema, &Value::Null, 0)?;
        let mut parts = listed(schema, &TO_SELF).chain(listed(schema, &TO_MEMBERS)).chain(listed(schema, &TO_ITEMS));
        parts.try_for_each(|part| self.each_part(part))?;
        named(schema, &MAPS).chain(named(schema, &TO_SELF_BY_NAME)).try_for_each(|part| self.each_part(part))
    }

    fn apply(&mut self, schema: &Value, value: &Value, depth: usize) -> Result<(), &'static str> {
        self.steps_left = self
            .steps_left
            .checked_sub(1 + BACKTRACKING_STEPS * backtracking_matches(schema, value))
            .filter(|_| depth < DEEPEST)
            .ok_or(TOO_INTRICATE)?;
        // To learn what is left unevaluated, a validator goes over the rest again.
        let again = ["unevaluatedProperties", "unevaluatedItems"].iter().any(|keyword| schema.get(keyword).is_some());
        for _ in 0..if again { 3 } else { 1 } {
            let parts =
                self.target(schema)?.into_iter().chain(listed(schema, &TO_SELF)).chain(named(schema, &TO_SELF_BY_NAME));
            for part in parts {
                self.apply(part, value, depth + 1)?;
            }
            self.descend(schema, value, depth + 1)?;
        }
        Ok(())
    }

    fn descend(&mut self, schema: &Value, value: &Value, depth: usize) -> Result<(), &'static str> {
        for (name, member) in value.as_object().into_iter().flatten() {
            let own = schema["properties"].get(name).into_iter().chain(named(schema, &["patternProperties"]));
            own.chain(listed(schema, &TO_MEMBERS)).try_for_each(|part| self.apply(part, member, depth))?;
        }
        for item in value.as_array().into_iter().flatten() {
            listed(schema, &TO_ITEMS).try_for_each(|part| self.apply(part, item, depth))?;
        }
        Ok(())
    }
}

impl<'a> Walk<'a> {
    /// Only a plain pointer is sure to lead the validator where it leads this walk.
    fn target(&self, schema: &Value) -> Result<Option<&'a Value>, &'static str> {
        let rebased =
            ["$id", "id"].iter().any(|keyword| schema[keyword].is_string()) && !std::ptr::eq(schema, self.root);
        if schema.get("$dynamicRef").or(schema.get("$recursiveRef")).is_some() || (rebased && holds_ref(schema)) {
            return Err(NOT_A_POINTER);
        }
        let Some(reference) = schema["$ref"].as_str() else { return Ok(None) };
        let pointer = reference.strip_prefix('#').filter(|pointer| !pointer.contains('%'));
        pointer.and_then(|pointer| self.root.pointer(pointer)).map(Some).ok_or(NOT_A_POINTER)
    }
}

/// Other patterns run in linear time.
fn backtracking_matches(schema: &Value, value: &Value) -> usize {
    let backtracks = |pattern: &&str| {
        let refers_back =
            pattern.split('\\').skip(1).any(|rest| rest.starts_with(|c: char| c.is_ascii_digit() || "kbB".contains(c)));
        refers_back || ["(?=", "(?!", "(?<", "(?>", "(?("].iter().any(|opening| pattern.contains(opening))
    };
    let of_names = schema["patternProperties"].as_object().into_iter().flat_map(|map| map.keys().map(String::as_str));
    let members = value.as_object().map_or(0, |members| members.len());
    usize::from(schema["pattern"].as_str().filter(backtracks).is_some()) + members * of_names.filter(backtracks).count()
}

fn holds_ref(value: &Value) -> bool {
    match value {
        Value::Object(members) => members.contains_key("$ref") || members.values().any(holds_ref),
        Value::Array(items) => items.iter().any(holds_ref),
        _ => false,
    }
}

/// The schemas under keywords that each hold one, or a list.
fn listed<'a>(schema: &'a Value, keywords: &'a [&str]) -> impl Iterator<Item = &'a Value> {
    let present = keywords.iter().filter_map(|keyword| schema.get(keyword));
    present.flat_map(|held| held.as_array().map_or(std::slice::from_ref(held), Vec::as_slice))
}

fn named<'a>(schema: &'a Value, keywords: &'a [&str]) -> impl Iterator<Item = &'a Value> {
    keywords.iter().filter_map(|keyword| schema.get(keyword)?.as_object()).flat_map(|map| map.values())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn chain(links: usize, width: usize) -> Value {
        let link = |n: usize| {
            (format!("d{n}"), json!({ "anyOf": vec![json!({ "$ref": format!("#/$defs/d{}", n + 1) }); width] }))
        };
        let defs: Value = (0..links).map(link).chain([(format!("d{links}"), json!({ "type": "string" }))]).collect();
        json!({ "properties": { "a": { "$ref": "#/$defs/d0" } }, "$defs": defs })
    }

    #[test]
    fn long_doubling_and_circular_refs_are_refused() {
        assert_eq!(check_schema(&chain(8, 2)), Ok(()));
        for schema in [chain(4000, 1), chain(18, 2), json!({ "allOf": [{ "$ref": "#" }] })] {
            assert_eq!(check_schema(&schema), Err(TOO_INTRICATE));
        }
    }

    #[test]
    fn patterns_that_backtrack_use_the_budget_up_sooner() {
        let cost = |pattern| steps(&json!({ "items": { "pattern": pattern } }), &json!(vec!["a"; 10_000]), 40_000);
        assert_eq!((cost("^a+$"), cost("^(?!b)(a+)+$")), (Ok(10_001), Err(TOO_INTRICATE)));
    }

    #[test]
    fn a_recursive_schema_passes_until_an_answer_makes_it_double() {
        let nested = (0..30).fold(json!(1), |inner, _| json!([inner]));
        let (tree, forked) =
            (json!({ "items": { "$ref": "#" } }), json!({ "anyOf": vec![json!({ "items": { "$ref": "#" } }); 2] }));
        assert!(check_schema(&tree).and(check_schema(&forked)).and(steps(&tree, &nested, 61)).is_ok());
        assert_eq!(steps(&forked, &nested, 61), Err(TOO_INTRICATE));
    }
}
