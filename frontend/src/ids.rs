//! Random names.

use std::fmt::Write;

pub fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the kernel has random bytes");
    bytes
}

pub fn hex(prefix: &str, bytes: &[u8]) -> String {
    bytes.iter().fold(prefix.to_owned(), |mut text, byte| {
        _ = write!(text, "{byte:02x}");
        text
    })
}

/// From 1 to 2^52: it can be a file's offset, and JSON readers keep it exact.
pub fn number() -> i64 {
    (u64::from_le_bytes(random()) >> 12) as i64 + 1
}

pub fn new(prefix: &str) -> String {
    hex(prefix, &random::<12>())
}
