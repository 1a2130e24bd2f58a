//! What became of a request for an image. agy reports success whether or not it drew one.

use base64::prelude::*;
use capitoline_proto::{Delta, Failure, QuotaScope};

/// Of the files in a conversation's folder.
pub const PREFIX: &str = "image_";
/// A smaller file is a placeholder.
const SMALLEST: usize = 200_000;

pub fn delta(file: Option<Vec<u8>>) -> Option<Delta> {
    file.filter(|file| file.len() >= SMALLEST).map(|file| Delta::Image(BASE64_STANDARD.encode(file)))
}

/// Why there is no file, when all there is to go by is the model's own account. A client can steer that, so it may
/// set no time of reset, and none of it is passed on.
pub fn excuse(prose: &str) -> Failure {
    if prose.contains("RESOURCE_EXHAUSTED") || prose.split(|c: char| !c.is_alphanumeric()).any(|word| word == "429") {
        return Failure::Quota { scope: QuotaScope::Model, resets_at: None };
    }
    Failure::BadOutput("the model made no image".into())
}
