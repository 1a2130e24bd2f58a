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

pub fn new(prefix: &str) -> String {
    hex(prefix, &random::<12>())
}
