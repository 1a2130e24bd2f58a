//! The frontend's end of the runner's socket.

use std::{sync::Arc, time::Duration};

use capitoline_config::Config;
use capitoline_host::{alert, link::Dialer};
use capitoline_proto::{FrameError, ProviderStatus, Reader, Request, State, Writer};
use tokio::{
    net::UnixStream,
    sync::watch,
    time::{Instant, timeout},
};

use super::Catalog;

const RECONNECT: Duration = Duration::from_millis(100);
/// How long a request waits for a runner that may be restarting.
const RUNNER_WAIT: Duration = Duration::from_secs(3);
/// How long a runner may take to come back while its socket is held for it. It first waits out its CLIs' grace.
const RESTART_WAIT: Duration = Duration::from_secs(20);
/// How long it waits for a provider's first check.
const START_WAIT: Duration = Duration::from_secs(45);

pub struct Runner {
    dialer: Dialer,
    catalog: watch::Receiver<Arc<Catalog>>,
    pub followed_since: Instant,
}

impl Runner {
    /// Keeps the catalog current from now on, through the runner's restarts.
    pub fn follow(dialer: Dialer, config: Arc<Config>) -> Self {
        let (sender, catalog) = watch::channel(Arc::new(Catalog::new(&config, None)));
        let publish = move |statuses| drop(sender.send_replace(Arc::new(Catalog::new(&config, statuses))));
        tokio::spawn(follow(dialer.clone(), publish));
        Self { dialer, catalog, followed_since: Instant::now() }
    }

    pub fn catalog(&self) -> Arc<Catalog> {
        self.catalog.borrow().clone()
    }

    pub async fn settled(&self, matters: impl Fn(&str) -> bool) -> Arc<Catalog> {
        let starting = |status: &ProviderStatus| status.state == State::Starting && matters(&status.id);
        let mut catalog = self.catalog.clone();
        _ = timeout(RUNNER_WAIT, catalog.wait_for(|catalog| catalog.statuses.is_some())).await;
        _ = timeout(START_WAIT, catalog.wait_for(|catalog| !catalog.statuses.iter().flatten().any(starting))).await;
        self.catalog()
    }

    /// It asks the runner itself, since the catalog outlives a runner by a moment.
    pub async fn connected(&self) {
        let statuses = async || self.send(&Request::Watch).await?.next::<Vec<ProviderStatus>>().await;
        while self.catalog().statuses.is_none() || statuses().await.is_err() {
            tokio::time::sleep(RECONNECT).await;
        }
    }

    pub async fn check(&self) -> Result<Vec<ProviderStatus>, FrameError> {
        self.send(&Request::Check).await?.next().await
    }

    /// Dropping the reader cancels the request.
    pub async fn send(&self, request: &Request) -> Result<Reader<UnixStream>, FrameError> {
        send(&self.dialer, request).await
    }
}

async fn send(dialer: &Dialer, request: &Request) -> Result<Reader<UnixStream>, FrameError> {
    let mut stream = dialer.connect().await?;
    Writer::request(&mut stream, request).await?;
    Ok(Reader::new(stream))
}

async fn follow(dialer: Dialer, publish: impl Fn(Option<Vec<ProviderStatus>>)) {
    let mut failures = 0;
    loop {
        let Err::<(), FrameError>(error) = async {
            let mut statuses = send(&dialer, &Request::Watch).await?;
            let first = timeout(RESTART_WAIT, statuses.next()).await;
            publish(Some(first.map_err(std::io::Error::from)??));
            failures = 0;
            loop {
                publish(Some(statuses.next().await?));
            }
        }
        .await
        else {
            return;
        };
        // The first failure is all that a restart shows. Meanwhile, calls wait on the socket.
        if failures == 1 {
            tracing::warn!(message_id = alert::RUNNER_UNREACHABLE, "cannot reach the runner: {error}");
            publish(None);
        }
        failures = (failures + 1).min(10);
        tokio::time::sleep(RECONNECT * failures).await;
    }
}
