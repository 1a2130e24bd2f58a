//! Whether a failed attempt is worth another, and after how long.

use std::time::Duration;

use capitoline_config::Dispatch;
use capitoline_proto::Failure;

use super::failure::{LONGEST_WAIT, Setback};

pub struct Retries {
    left: u32,
    backoff: Duration,
    login_retried: bool,
}

impl Retries {
    pub fn new(settings: &Dispatch) -> Self {
        Self { left: settings.attempts.get() - 1, backoff: settings.backoff_s.get(), login_retried: false }
    }

    /// The pause before the next attempt, if there is to be one. `chance` is random, from 0 to 1.
    pub fn after(&mut self, setback: &Setback, chance: f64) -> Option<Duration> {
        self.left = self.left.checked_sub(1)?;
        let mut patience = 1;
        let asked = match setback {
            // Some CLIs do not pass the vendor's wait on, and a limit on the rate needs longer than a hiccup.
            Setback::Provider(Failure::Throttled { retry_after_s: None }) => {
                patience = 4;
                None
            }
            Setback::Provider(Failure::Throttled { retry_after_s } | Failure::Vendor { retry_after_s }) => {
                *retry_after_s
            }
            Setback::Provider(Failure::Connection | Failure::Cut) | Setback::RunnerDown => None,
            // Another process may just have refreshed the token.
            Setback::Provider(Failure::SignedOut) if !self.login_retried => {
                self.login_retried = true;
                return Some(Duration::ZERO);
            }
            _ => return None,
        };
        let asked = Duration::from_secs(asked.unwrap_or(0).into());
        let backoff = (self.backoff * patience).mul_f64(0.5 + chance / 2.0);
        self.backoff = (self.backoff * 2).min(LONGEST_WAIT);
        (asked <= LONGEST_WAIT).then(|| asked.max(backoff))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pauses(failure: Failure) -> Vec<u128> {
        let mut retries = Retries::new(&capitoline_config::Config::layered(None, None).unwrap().dispatch);
        let setback = Setback::from(failure);
        std::iter::from_fn(|| retries.after(&setback, 1.0)).map(|pause| pause.as_millis()).collect()
    }

    #[test]
    fn a_passing_failure_backs_off_for_three_attempts() {
        assert_eq!(pauses(Failure::Connection), [500, 1000]);
    }

    #[test]
    fn the_vendors_wait_is_honoured_or_passed_on() {
        assert_eq!(pauses(Failure::Throttled { retry_after_s: Some(2) }), [2000, 2000]);
        assert!(pauses(Failure::Throttled { retry_after_s: Some(3600) }).is_empty());
    }

    #[test]
    fn a_lost_login_is_tried_once_more_and_a_rejection_never() {
        assert_eq!(pauses(Failure::SignedOut), [0]);
        assert!(pauses(Failure::Rejected(String::new())).is_empty());
    }
}
