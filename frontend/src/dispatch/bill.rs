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
pub struct Bill {
    sum: Arc<Mutex<Spent>>,
    whole: Option<Arc<Bill>>,
}

impl From<Spent> for Bill {
    fn from(earlier: Spent) -> Self {
        Self { sum: Arc::new(Mutex::new(earlier)), whole: None }
    }
}

impl Bill {
    /// A sum of its own, whose additions go to this one too.
    pub fn part(&self) -> Self {
        Self { sum: Arc::default(), whole: Some(Arc::new(self.clone())) }
    }

    pub fn add(&self, tokens: Tokens, usd: Option<f64>) {
        self.whole.iter().for_each(|whole| whole.add(tokens, usd));
        let mut sum = self.sum.lock();
        sum.calls += 1;
        sum.tokens += tokens;
        match usd {
            Some(usd) => *sum.usd.get_or_insert(0.0) += usd,
            None => sum.unpriced_calls += 1,
        }
    }

    pub fn total(&self) -> Spent {
        *self.sum.lock()
    }
}
