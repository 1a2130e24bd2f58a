//! Logs go to journald when systemd has connected stderr to it, and to stderr otherwise.

use tracing_subscriber::{filter::Targets, layer::SubscriberExt, util::SubscriberInitExt};

pub fn init() {
    let journald = stderr_is_the_journal().then(tracing_journald::layer).and_then(Result::ok);
    let journald = journald.map(|layer| layer.with_field_prefix(None));
    let stderr = journald.is_none().then(|| {
        // A closed stderr must not end the daemon, which reporting the failed write there would.
        tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false).log_internal_errors(false)
    });
    // Our own lines only: a library's may quote a request.
    let ours = Targets::new().with_target("capitoline", tracing::Level::INFO);
    tracing_subscriber::registry().with(journald).with(stderr).with(ours).init();
}

/// The variable alone says nothing: whatever a service starts inherits it, a desktop's terminals included.
fn stderr_is_the_journal() -> bool {
    let Ok(stderr) = nix::sys::stat::fstat(std::io::stderr()) else { return false };
    std::env::var("JOURNAL_STREAM") == Ok(format!("{}:{}", stderr.st_dev, stderr.st_ino))
}
