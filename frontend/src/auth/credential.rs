//! Secrets, in the form in which they are held and compared.

use sha2::{Digest, Sha256};

use crate::store::keys::Hash;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Credential(pub(super) Hash);

impl Credential {
    pub fn new(secret: &str) -> Self {
        Self(hash(secret))
    }
}

/// Secrets are looked up by this, so the time that a comparison takes says nothing of them.
pub fn hash(secret: &str) -> Hash {
    Sha256::digest(secret).into()
}
