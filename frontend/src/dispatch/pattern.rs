//! Names that leave the version open, so that a roster does not go stale.

/// Of the candidates that `pattern` fits, the one with the highest version. A `*` stands for a version number, such
/// as `6`, `6.1` or `5-5`. A pattern with no `*` fits the names that are the same but for a version.
pub fn newest<'a, T>(pattern: &str, candidates: impl IntoIterator<Item = (&'a str, T)>) -> Option<T> {
    let versioned =
        candidates.into_iter().filter_map(|(name, candidate)| Some((version_in(pattern, name)?, candidate)));
    versioned.max_by(|(a, _), (b, _)| a.cmp(b)).map(|(_, candidate)| candidate)
}

fn version_in(pattern: &str, name: &str) -> Option<Vec<u64>> {
    if let Some((before, after)) = pattern.split_once('*') {
        return version(name.strip_prefix(before)?.strip_suffix(after)?);
    }
    let words = name.split('-').filter(|word| version(word).is_none());
    words.eq(pattern.split('-')).then(|| name.split('-').filter_map(version).flatten().collect())
}

fn version(text: &str) -> Option<Vec<u64>> {
    text.split(['.', '-']).map(|number| number.parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    fn newest(pattern: &str) -> Option<&'static str> {
        let names = ["gpt-6.9-sol", "gpt-6.10-sol", "gpt-6-sol", "gpt-7-mini-sol", "opus-4-6", "opus-5-5", "oss-120b"];
        super::newest(pattern, names.map(|name| (name, name)))
    }

    #[test]
    fn versions_compare_as_numbers() {
        assert_eq!(newest("gpt-*-sol"), Some("gpt-6.10-sol"));
        assert_eq!(newest("opus-*"), Some("opus-5-5"));
        assert_eq!(newest("oss-*b"), Some("oss-120b"));
    }

    #[test]
    fn a_name_with_no_version_follows_the_highest() {
        assert_eq!(newest("gpt-sol"), Some("gpt-6.10-sol"));
        assert_eq!((newest("gpt-5-sol"), newest("*"), newest("gpt")), (None, None, None));
    }
}
