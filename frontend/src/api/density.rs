//! A bound on the number of values in a body.

use crate::error::{ApiError, Code};

const MOST_VALUES: usize = 20_000;

/// For JSON that is read into a tree, in which two bytes such as `0,` take hundreds. The budget counts bytes.
pub fn check_density(json: &[u8]) -> Result<(), ApiError> {
    let (mut values, mut quoted, mut bytes) = (0, false, json.iter());
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => quoted = !quoted,
            b',' | b'[' | b'{' if !quoted => values += 1,
            _ => {}
        }
    }
    let too_many = || Code::TooLarge.because(format!("the body holds over {MOST_VALUES} JSON values"));
    (values <= MOST_VALUES).then_some(()).ok_or_else(too_many)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn values_are_counted_and_what_a_string_holds_is_not() {
        let check = |value: serde_json::Value| check_density(value.to_string().as_bytes());
        assert!(check(json!(["\"", "[{,".repeat(MOST_VALUES)])).is_ok());
        assert!(check(json!(["\\", vec![0; MOST_VALUES]])).is_err());
    }
}
