//! The connections that have shown no credential yet. Anyone can open one, so they have room for only so many.

use std::{sync::Arc, time::Duration};

use capitoline_config::Limits;
use nix::sys::resource::{Resource, getrlimit};
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;

/// How long a connection keeps its place in a full lobby, which is time enough to send a request.
const GRACE: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Lobby {
    room: Arc<Semaphore>,
    /// Wakes whoever has waited longest.
    crowded: Arc<Notify>,
}

pub struct Place {
    pass: Pass,
    lobby: Lobby,
    permit: Option<OwnedSemaphorePermit>,
}

/// Goes with each of a connection's requests.
#[derive(Clone, Default)]
pub struct Pass(CancellationToken);

impl Lobby {
    /// Half of the descriptors stay for the callers, the runner and the databases.
    pub fn new(limits: &Limits) -> Self {
        let descriptors = getrlimit(Resource::RLIMIT_NOFILE).map_or(u64::MAX, |(soft, _)| soft);
        let room = u64::from(limits.anonymous_connections.get()).min(descriptors / 2);
        Self { room: Arc::new(Semaphore::new(room as usize)), crowded: Arc::default() }
    }

    fn is_full(&self) -> bool {
        self.room.available_permits() == 0
    }

    /// If it is full, the oldest makes way. To refuse the newcomer instead would let idle strangers shut everyone out.
    pub async fn enter(&self) -> Place {
        if self.is_full() {
            self.crowded.notify_one();
        }
        let permit = self.room.clone().acquire_owned().await.ok();
        Place { pass: Pass::default(), lobby: self.clone(), permit }
    }
}

impl Place {
    pub fn pass(&self) -> Pass {
        self.pass.clone()
    }

    /// Resolves when the connection must make way, which is never once it has shown a credential.
    pub async fn lost(self) {
        let displaced = async {
            tokio::time::sleep(GRACE).await;
            self.lobby.crowded.notified().await;
            // The call may be an old one, from a newcomer who has since found room.
            while !self.lobby.is_full() {
                self.lobby.crowded.notified().await;
            }
        };
        if self.pass.0.run_until_cancelled(displaced).await.is_none() {
            drop(self.permit);
            std::future::pending::<()>().await;
        }
    }
}

impl Pass {
    /// The request with these extensions had a valid credential.
    pub fn honour(extensions: &axum::http::Extensions) {
        if let Some(Self(admitted)) = extensions.get() {
            admitted.cancel();
        }
    }
}
