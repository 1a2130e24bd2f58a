//! Tests wait for conditions, never for a length of time.

use std::time::{Duration, Instant};

/// Long enough that only a hang exceeds it, even on a saturated machine.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub(super) fn poll<T>(mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match attempt() {
            None if Instant::now() < deadline => std::thread::sleep(Duration::from_millis(15)),
            outcome => return outcome,
        }
    }
}

#[track_caller]
pub fn wait_for<T>(what: &str, attempt: impl FnMut() -> Option<T>) -> T {
    let Some(found) = poll(attempt) else { panic!("gave up waiting for {what}") };
    found
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()));
}
