//! Compiling a schema. Its patterns are JavaScript's or Python's, and not all of those compile here.

use jsonschema::{PatternOptions, Validator};
use serde_json::{Map, Value, json};

/// For one match. An ordinary pattern does not backtrack at all; one with look-around does.
const BACKTRACKS: usize = 20_000;

/// Keywords whose keys are names, and those that hold no schema.
const BY_NAME: [&str; 5] = ["properties", "patternProperties", "dependentSchemas", "$defs", "definitions"];
const DATA: [&str; 4] = ["const", "enum", "default", "examples"];

/// A pattern that does not compile is left unchecked.
pub fn compile(schema: &Value) -> Result<Validator, String> {
    build(schema).or_else(|_| {
        let mut probe: Value = schema.get("$schema").map(|draft| ("$schema", draft.clone())).into_iter().collect();
        let mut lenient = schema.clone();
        drop_patterns(&mut lenient, &mut |pattern| {
            probe["pattern"] = json!(pattern);
            build(&probe).is_ok()
        });
        build(&lenient)
    })
}

/// The library is built with no way to fetch a `$ref`. Left to itself, it checks `format` under some drafts only.
fn build(schema: &Value) -> Result<Validator, String> {
    let patterns = PatternOptions::fancy_regex().backtrack_limit(BACKTRACKS);
    let options = jsonschema::options().with_pattern_options(patterns).should_validate_formats(false);
    options.build(schema).map_err(|error| format!("it is not a usable JSON Schema: {error}"))
}

fn drop_patterns(schema: &mut Value, compiles: &mut impl FnMut(&str) -> bool) {
    match schema {
        Value::Array(schemas) => schemas.iter_mut().for_each(|schema| drop_patterns(schema, compiles)),
        Value::Object(keywords) => {
            drop_own_patterns(keywords, compiles);
            for (keyword, held) in keywords.iter_mut().filter(|(keyword, _)| !DATA.contains(&keyword.as_str())) {
                match held {
                    Value::Object(named) if BY_NAME.contains(&keyword.as_str()) => {
                        named.values_mut().for_each(|schema| drop_patterns(schema, compiles));
                    }
                    _ => drop_patterns(held, compiles),
                }
            }
        }
        _ => {}
    }
}

fn drop_own_patterns(keywords: &mut Map<String, Value>, compiles: &mut impl FnMut(&str) -> bool) {
    if keywords.get("pattern").and_then(Value::as_str).is_some_and(|pattern| !compiles(pattern)) {
        keywords.remove("pattern");
    }
    if let Some(Value::Object(patterns)) = keywords.get_mut("patternProperties") {
        let before = patterns.len();
        patterns.retain(|pattern, _| compiles(pattern));
        if patterns.len() < before {
            // Any other field may be one that the pattern allows.
            keywords.insert("additionalProperties".into(), true.into());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DRAFTS: [&str; 2] =
        ["http://json-schema.org/draft-07/schema#", "https://json-schema.org/draft/2020-12/schema"];

    #[test]
    fn patterns_like_zods_are_taken() {
        let hostname = r"^(?=.{1,253}\.?$)[a-zA-Z0-9](?:[a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?(?:\.[a-zA-Z0-9]+)*\.?$";
        let duration = r"^P(?:(\d+W)|(?!.*W)(?=\d|T\d)(\d+Y)?(\d+M)?(\d+D)?(T(?=\d)(\d+H)?(\d+M)?(\d+S)?)?)$";
        let emoji = r"^(\p{Extended_Pictographic}|\p{Emoji_Component})+$";
        for draft in DRAFTS {
            let fits = |pattern: &str, text: &str| {
                compile(&json!({ "$schema": draft, "pattern": pattern })).unwrap().is_valid(&json!(text))
            };
            for (pattern, text) in
                [(hostname, "a.example"), (duration, "P1DT2H"), (emoji, "😀"), (r"^[\w-.]+$", "a-b.c")]
            {
                assert!(fits(pattern, text), "{draft} {pattern}");
            }
            assert!(!fits("^(?!a).+$", "ab"), "{draft}");
        }
    }

    #[test]
    fn only_the_pattern_that_does_not_compile_goes_unchecked() {
        let fields =
            json!({ "enum": { "pattern": "(" }, "b": { "pattern": "^b" }, "c": { "const": { "pattern": "(" } } });
        let schema = json!({ "properties": fields, "patternProperties": { "(": {} }, "additionalProperties": false });
        let validator = compile(&schema).unwrap();
        assert!(validator.is_valid(&json!({ "enum": "x", "b": "b", "c": { "pattern": "(" }, "d": 1 })));
        assert!(!validator.is_valid(&json!({ "b": "x" })));
    }

    #[test]
    fn a_match_that_would_never_end_fails() {
        let validator = compile(&json!({ "pattern": "^((?=a)a|a)+(?=b)b$" })).unwrap();
        assert!(!validator.is_valid(&json!("a".repeat(100))));
    }

    #[test]
    fn no_draft_checks_a_format() {
        for draft in DRAFTS {
            let validator = compile(&json!({ "$schema": draft, "format": "uri" })).unwrap();
            assert!(validator.is_valid(&json!("https://example.org/Köln")));
        }
    }
}
