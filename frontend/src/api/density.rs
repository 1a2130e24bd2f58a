//! The number of values in a body. Parsed, two bytes such as `0,` can take hundreds.

use capitoline_config::Limits;
use memchr::memchr2;

use crate::error::{ApiError, Code};

const MOST_VALUES: usize = 20_000;

/// Counts without parsing. An empty list or object counts twice.
pub fn count_values(json: &[u8]) -> usize {
    let (mut values, mut rest) = (0, json);
    while let [byte, after @ ..] = rest {
        values += usize::from(matches!(byte, b',' | b'[' | b'{'));
        rest = if *byte == b'"' { after_string(after) } else { after };
    }
    values
}

fn after_string(mut rest: &[u8]) -> &[u8] {
    while let Some(at) = memchr2(b'"', b'\\', rest) {
        if rest[at] == b'"' {
            return &rest[at + 1..];
        }
        rest = rest.get(at + 2..).unwrap_or_default();
    }
    &[]
}

pub fn check_values(values: usize, limits: &Limits) -> Result<(), ApiError> {
    let most = limits.json_values;
    let too_many = || Code::TooLarge.because(format!("the request holds over {most} JSON values (limits.json_values)"));
    (values <= most).then_some(()).ok_or_else(too_many)
}

/// A tighter bound than `limits.json_values`, for JSON that is all read into a tree, and copied as one.
pub fn check_density(values: usize) -> Result<(), ApiError> {
    let too_many = || Code::TooLarge.because(format!("the body holds over {MOST_VALUES} JSON values"));
    (values <= MOST_VALUES).then_some(()).ok_or_else(too_many)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn values_are_counted_and_what_a_string_holds_is_not() {
        let check = |value: serde_json::Value| check_density(count_values(value.to_string().as_bytes()));
        assert!(check(json!(["\"", "[{,".repeat(MOST_VALUES)])).is_ok());
        assert!(check(json!(["\\", vec![0; MOST_VALUES]])).is_err());
        assert_eq!(count_values(br#"[0,"cut, at \"#), 2);
    }
}
