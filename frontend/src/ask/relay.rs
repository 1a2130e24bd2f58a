//! Looking at a call's events on their way.

use futures_util::future;
use tokio::sync::mpsc::{self, Sender};

use super::answer::Event;

/// Runs `work`, and `each` on every event that it sends. It ends when the last event has been dealt with.
pub async fn relay<Work: Future, Each: Future<Output = ()>>(
    work: impl FnOnce(Sender<Event>) -> Work,
    mut each: impl FnMut(Event) -> Each,
) -> Work::Output {
    let (sink, mut events) = mpsc::channel(1);
    let listen = async {
        while let Some(event) = events.recv().await {
            each(event).await;
        }
    };
    future::join(work(sink), listen).await.0
}
