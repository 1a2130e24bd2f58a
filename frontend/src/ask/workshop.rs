//! Work whose cost a client chooses. It is done away from the threads that serve, where it would stall every stream.

use tokio::sync::Semaphore;

/// It runs a few pieces of one kind at a time, which bounds their memory.
pub struct Workshop {
    benches: Semaphore,
    /// What a piece that panics has failed with.
    mishap: &'static str,
}

impl Workshop {
    pub const fn new(mishap: &'static str) -> Self {
        Self { benches: Semaphore::const_new(2), mishap }
    }

    pub async fn run<T: Send + 'static>(
        &'static self,
        work: impl FnOnce() -> Result<T, String> + Send + 'static,
    ) -> Result<T, String> {
        // The work cannot be cancelled, so it keeps its place even if the caller goes.
        let bench = self.benches.acquire().await;
        let done = tokio::task::spawn_blocking(move || (work(), bench).0).await;
        done.unwrap_or_else(|_| Err(self.mishap.into()))
    }
}
