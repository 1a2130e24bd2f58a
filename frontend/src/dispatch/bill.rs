//! What several calls have used together, the attempts that failed included.

use std::sync::Arc;

use capitoline_proto::Tokens;
use parking_lot::Mutex;

#[derive(Debug, Clone, Copy, Default)]
pub struct Spent {
    /// Attempts.
    pub calls: u32,
    pub tokens: Tokens,
    /// Of the calls that have a price; none if no call has.
    pub usd: Option<f64>,
    pub unpriced_calls: u32,
}

/// Its clones add to one sum.
#[derive(Clone, Default)]
pub struct Bill(Arc<Mutex<Spent>>);

impl From<Spent> for Bill {
    fn from(earlier: Spent) -> Self {
        Self(Arc::new(Mutex::new(earlier)))
    }
}

impl Bill {
    pub fn add(&self, tokens: Tokens, usd: Option<f64>) {
        let mut sum = self.0.lock();
        sum.calls += 1;
        sum.tokens += tokens;
        match usd {
            Some(usd) => *sum.usd.get_or_insert(0.0) += usd,
            None => sum.unpriced_calls += 1,
        }
    }

    pub fn total(&self) -> Spent {
        *self.0.lock()
    }
}
