//! What several calls have used together, the attempts that failed included.

use std::sync::Arc;

use capitoline_proto::Tokens;
use parking_lot::Mutex;

/// Its clones add to one sum.
#[derive(Clone, Default)]
pub struct Bill(Arc<Mutex<(u32, Tokens)>>);

impl Bill {
    pub fn add(&self, tokens: Tokens) {
        let mut sum = self.0.lock();
        sum.0 += 1;
        sum.1 += tokens;
    }

    /// The number of attempts, and their tokens.
    pub fn total(&self) -> (u32, Tokens) {
        *self.0.lock()
    }
}
