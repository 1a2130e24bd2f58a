//! Helping whoever made a mistake in a file or a request.

/// The closest of `known` to a name that is none of them.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // The comparison is quadratic, and the name may be a stranger's.
    let name: String = name.chars().take(100).flat_map(char::to_lowercase).collect();
    let score = |other: &str| strsim::jaro_winkler(&name, other) + strsim::sorensen_dice(&name, other);
    known.into_iter().max_by(|a, b| score(a).total_cmp(&score(b)))
}

/// One of serde's messages, without the names of Rust's types.
pub fn in_plain_words(message: &str) -> String {
    let Some((found, expected)) = message.rsplit_once(", expected ") else { return message.into() };
    let expected = match expected {
        "u16" => "a whole number from 0 to 65535",
        "u32" | "u64" | "usize" => "a whole number, 0 or more",
        "i64" => "a whole number",
        "f64" => "a number",
        other if other.starts_with("a nonzero") => "a whole number, 1 or more",
        other if other.starts_with("struct ") => "keys and values",
        other => other,
    };
    format!("{found}, expected {expected}")
}
