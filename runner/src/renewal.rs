//! Refreshing a login whose CLI takes no lock for it. Its refresh token works once, so two processes must never
//! redeem it together, and the one that does must live to save the next.

use std::{sync::Arc, time::Duration};

use tokio::{
    sync::Mutex,
    time::{Instant, timeout},
};

use crate::{
    conversation::{self, START_TIMEOUT},
    providers::{Dialect, Site},
    sandbox::{CallDir, Sandbox},
};

/// A token that is refused this soon after a renewal has not merely run out.
const FRESH: Duration = Duration::from_secs(10);

/// One for each login. It holds the time when the last renewal ended.
#[derive(Clone, Default)]
pub struct Renewal(Arc<Mutex<Option<Instant>>>);

impl Renewal {
    /// Does other work that may refresh the login, with no renewal beside it.
    pub async fn apart<T: Send + 'static>(&self, work: impl Future<Output = T> + Send + 'static) -> Option<T> {
        let alone = self.0.clone().lock_owned().await;
        to_the_end(async move { (work.await, alone).0 }).await
    }

    /// For a call that began at `since` and whose token was refused: whether it is now worth another try.
    pub async fn renew(&self, sandbox: &Sandbox, site: &Site, dialect: &dyn Dialect, since: Instant) -> bool {
        let Ok(dir) = CallDir::new(&sandbox.root) else { return false };
        let Some(question) = dialect.renewal(site, dir.path()) else { return false };
        let mut last = self.0.clone().lock_owned().await;
        if let Some(ended) = last.filter(|&ended| ended > since || ended.elapsed() < FRESH) {
            return ended > since;
        }
        let sandbox = sandbox.clone();
        let renewed = to_the_end(async move {
            let answer = timeout(START_TIMEOUT, conversation::ask(&sandbox, dir, question)).await;
            if !matches!(answer, Ok(Ok(printed)) if printed.success) {
                tracing::warn!("{} did not answer when asked to renew its login", sandbox.program.display());
            }
            *last = Some(Instant::now());
        });
        renewed.await.is_some()
    }
}

/// In a task of its own, which a call's cancellation does not reach.
async fn to_the_end<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> Option<T> {
    tokio::spawn(work).await.ok()
}
