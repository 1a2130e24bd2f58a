//! A key's calls in the current UTC day.

use parking_lot::{Mutex, MutexGuard};

use crate::time::DAY_MS;

/// The day, and the calls made in it.
#[derive(Debug, Default)]
pub struct Daily(Mutex<(i64, u32)>);

impl Daily {
    pub fn new(calls: u32, now_ms: i64) -> Self {
        Self(Mutex::new((now_ms / DAY_MS, calls)))
    }

    pub fn refund(&self) {
        let (_, calls) = &mut *self.0.lock();
        *calls = calls.saturating_sub(1);
    }

    /// Past the limit, gives the seconds until the next day.
    pub fn spend(&self, limit: u32, now_ms: i64) -> Result<(), u64> {
        let (_, calls) = &mut *self.today(now_ms);
        if *calls >= limit {
            return Err(until_tomorrow_s(now_ms));
        }
        *calls += 1;
        Ok(())
    }

    pub fn left(&self, limit: u32, now_ms: i64) -> u32 {
        limit.saturating_sub(self.today(now_ms).1)
    }

    fn today(&self, now_ms: i64) -> MutexGuard<'_, (i64, u32)> {
        let mut count = self.0.lock();
        if count.0 != now_ms / DAY_MS {
            *count = (now_ms / DAY_MS, 0);
        }
        count
    }
}

pub fn until_tomorrow_s(now_ms: i64) -> u64 {
    (DAY_MS - now_ms % DAY_MS).unsigned_abs().div_ceil(1000)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_count_starts_anew_at_midnight() {
        let daily = Daily::new(1, DAY_MS - 5000);
        assert_eq!([daily.spend(2, DAY_MS - 5000), daily.spend(2, DAY_MS - 1500)], [Ok(()), Err(2)]);
        assert_eq!(daily.spend(2, DAY_MS), Ok(()));
    }
}
