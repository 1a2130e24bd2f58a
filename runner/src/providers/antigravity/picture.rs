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

/// Why there is no file, when all there is to go by is the model's own account. A client can steer that, so it counts
/// only if the model `tried` to draw, may set no time of reset, and none of it is passed on.
pub fn excuse(prose: &str, tried: bool) -> Failure {
    let prose = prose.to_ascii_lowercase();
    // A description may hold the number too.
    let status = prose.split(|c: char| !c.is_alphanumeric()).any(|word| word == "429")
        && ["quota", "capacity", "too many requests", "rate limit"].iter().any(|cause| prose.contains(cause));
    if tried && (status || prose.contains("resource_exhausted")) {
        return Failure::Quota { scope: QuotaScope::Model, resets_at: None };
    }
    Failure::BadOutput("the model made no image".into())
}
