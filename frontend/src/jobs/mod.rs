//! Consultations as stored jobs. Each operation takes a caller, and sees only what that caller may.
//!
//! The database has the last word on a job's state, since another instance may share it. A run writes only while the
//! job is unfinished and still bears that run's number.

mod change;
mod council;
mod desk;
mod event;
mod feed;
mod file;
mod job;
mod read;
mod recovery;
mod retention;
mod run;
mod submit;
mod upkeep;
mod volume;

use std::sync::{Arc, atomic::AtomicU32};

use capitoline_config::Config;
use tokio::sync::broadcast;

pub use council::Keeping;
pub use event::Event;
pub use feed::Feed;
pub use job::{Job, State, Summary};
pub use read::{Filter, Page};
pub use volume::Volume;

use crate::{
    dispatch::Dispatcher,
    error::{ApiError, Code, excerpt},
    store::{Db, Presence},
};

/// The events that a subscriber may fall behind by.
const BACKLOG: usize = 1024;

pub struct Jobs {
    config: Arc<Config>,
    dispatcher: Arc<Dispatcher>,
    db: Db,
    desk: desk::Desk,
    events: broadcast::Sender<Arc<Event>>,
    pub presence: Presence,
    pub volume: Volume,
    /// The orphans that this instance has marked.
    pub interrupted: AtomicU32,
}

impl Jobs {
    pub async fn start(config: Arc<Config>, dispatcher: Arc<Dispatcher>, db: Db, presence: Presence) -> Arc<Self> {
        Arc::new(Self {
            desk: desk::Desk::new(&config),
            events: broadcast::Sender::new(BACKLOG),
            volume: Volume::mark(&db).await,
            interrupted: 0.into(),
            config,
            dispatcher,
            db,
            presence,
        })
    }
}

/// Another project's job gets the same.
fn not_found(id: &str) -> ApiError {
    Code::NotFound.because(format!("there is no job {}; GET /v1/jobs lists them", excerpt(id, 64)))
}

/// Finishes `work` even if its caller hangs up, which must not part a write from what follows it.
async fn to_the_end<T: Send + 'static>(
    work: impl Future<Output = Result<T, ApiError>> + Send + 'static,
) -> Result<T, ApiError> {
    tokio::spawn(work).await.unwrap_or_else(|_| Err(crashed()))
}

fn crashed() -> ApiError {
    Code::CliCrashed.because("the gateway failed while it worked on the job; its log says why")
}
