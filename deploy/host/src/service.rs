//! What a daemon tells systemd. Started any other way, it tells no one.

use std::{path::PathBuf, time::Duration};

use sd_notify::NotifyState;

/// So that a stall must last nearly the whole of `WatchdogSec=` to be fatal.
const MOST_BETWEEN_SIGNS: Duration = Duration::from_secs(5);

/// Reports that the daemon serves, and feeds the watchdog for as long as its runtime runs tasks.
pub fn ready() {
    tell(NotifyState::Ready);
    let Some(limit) = sd_notify::watchdog_enabled() else { return };
    tokio::spawn(async move {
        loop {
            tokio::time::sleep((limit / 3).min(MOST_BETWEEN_SIGNS)).await;
            tell(NotifyState::Watchdog);
        }
    });
}

/// Where a confined daemon must still be able to send.
pub fn sockets() -> impl Iterator<Item = PathBuf> {
    std::env::var_os("NOTIFY_SOCKET").into_iter().chain(["/run/systemd/journal".into()]).map(PathBuf::from)
}

fn tell(state: NotifyState) {
    if let Err(error) = sd_notify::notify(&[state]) {
        tracing::warn!("cannot notify systemd: {error}");
    }
}
