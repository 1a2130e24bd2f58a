//! When a provider is to be checked again, and what real traffic says of its login. No I/O, and no clock.

use std::time::{Duration, Instant};

use capitoline_proto::{Failure, Finish, State};

const DAILY: Duration = Duration::from_secs(24 * 3600);
const SOON: Duration = Duration::from_secs(2);

/// Why a provider serves nothing.
#[derive(Debug, Clone)]
pub struct Down {
    pub state: State,
    /// For the owner, with the cure.
    pub detail: String,
}

impl Down {
    pub fn new(state: State, detail: String) -> Self {
        Self { state, detail }
    }

    pub fn failing(why: impl std::fmt::Display) -> Self {
        Self::new(State::Failing, why.to_string())
    }
}

pub struct Health {
    recheck: Duration,
    next_check: Instant,
    failed_checks: u32,
    /// Calls in a row whose login the vendor refused.
    refusals: u32,
    next_trial: Instant,
    /// A call has failed since the last check in a way that a check can confirm.
    suspect: bool,
}

impl Health {
    pub fn new(recheck: Duration, now: Instant) -> Self {
        Self { recheck, next_check: now, failed_checks: 0, refusals: 0, next_trial: now, suspect: false }
    }

    pub fn check_is_due(&self, now: Instant) -> bool {
        now >= self.next_check
    }

    pub fn checked(&mut self, state: State, now: Instant) {
        self.suspect = false;
        self.failed_checks = if state == State::Failing { self.failed_checks.saturating_add(1) } else { 0 };
        self.next_check = now
            + match state {
                // An unsafe CLI stays so until it is replaced, which its files will show.
                State::Ok | State::Unsafe => DAILY,
                State::Failing => SOON.saturating_mul(1 << (self.failed_checks - 1).min(16)).min(self.recheck),
                State::Starting | State::Missing | State::SignedOut => self.recheck,
            };
    }

    pub fn check_soon(&mut self, now: Instant) {
        self.next_check = self.next_check.min(now + SOON);
    }

    pub fn suspect(&mut self, now: Instant) {
        self.suspect = true;
        self.check_soon(now);
    }

    pub fn is_suspect(&self) -> bool {
        self.suspect
    }

    /// One refusal may be a token caught in mid-refresh, and the frontend tries again. Two are a lost login. A CLI's
    /// own status command cannot say otherwise: it passes for a dead token.
    pub fn login_is_refused(&self) -> bool {
        self.refusals >= 2
    }

    pub fn login_changed(&mut self) {
        self.refusals = 0;
    }

    /// Whether a call may go to the vendor. While the login is refused, one may now and then.
    pub fn admit(&mut self, now: Instant) -> bool {
        let admitted = !self.login_is_refused() || now >= self.next_trial;
        if admitted {
            self.next_trial = now + self.recheck;
        }
        admitted
    }

    pub fn observe(&mut self, result: &Result<Finish, Failure>, now: Instant) {
        match result {
            Err(Failure::SignedOut) => self.refusals = self.refusals.saturating_add(1),
            // The vendor says none of these to a stranger.
            Ok(_) | Err(Failure::Quota { .. } | Failure::ContextLength) => self.refusals = 0,
            Err(Failure::Crashed) => self.suspect(now),
            Err(_) => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RECHECK: Duration = Duration::from_secs(30);

    #[test]
    fn a_refused_login_lets_one_call_through_now_and_then() {
        let start = Instant::now();
        let mut health = Health::new(RECHECK, start);
        for _ in 0..2 {
            assert!(health.admit(start));
            health.observe(&Err(Failure::SignedOut), start);
        }
        health.checked(State::Ok, start);
        assert!(!health.admit(start + RECHECK / 2));
        assert!(health.admit(start + RECHECK) && !health.admit(start + RECHECK));
        health.observe(&Ok(Finish::Stop), start + RECHECK);
        assert!(health.admit(start + RECHECK));
    }

    #[test]
    fn a_failing_check_is_repeated_soon_and_then_less_often() {
        let now = Instant::now();
        let mut health = Health::new(RECHECK, now);
        health.checked(State::Failing, now);
        assert!(health.check_is_due(now + SOON));
        (0..100).for_each(|_| health.checked(State::Failing, now));
        assert!(!health.check_is_due(now + RECHECK / 2) && health.check_is_due(now + RECHECK));
    }
}
