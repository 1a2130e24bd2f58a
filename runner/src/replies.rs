//! The way back to the frontend for one call.

use std::pin::pin;

use capitoline_proto::{Failure, Finish, FrameError, Reply, Writer};
use futures_util::FutureExt;
use tokio::{net::unix::OwnedWriteHalf, sync::oneshot};

/// Replies go out at the latest when this many have gathered.
const BATCH: usize = 64;

pub struct Replies {
    writer: Writer<OwnedWriteHalf>,
    gathered: usize,
    answer_bytes: usize,
    answer_limit: usize,
    first_token: Option<oneshot::Sender<()>>,
}

impl Replies {
    pub fn new(socket: OwnedWriteHalf, answer_limit: usize) -> Self {
        Self { writer: Writer::new(socket), gathered: 0, answer_bytes: 0, answer_limit, first_token: None }
    }

    /// Resolves at the first piece of the answer, or when the call is over.
    pub fn first_token(&mut self) -> impl Future<Output: Send> + Send + use<> {
        let (sender, receiver) = oneshot::channel();
        self.first_token = Some(sender);
        receiver
    }

    pub async fn push(&mut self, reply: &Reply) -> Result<(), Failure> {
        if let Reply::Delta(delta) = reply {
            self.first_token = None;
            self.answer_bytes += delta.bytes();
            if self.answer_bytes > self.answer_limit {
                let limit = self.answer_limit;
                return Err(Failure::BadOutput(format!("the answer is over limits.answer_bytes ({limit})")));
            }
        }
        self.writer.push(reply).map_err(|error| Failure::BadOutput(error.to_string()))?;
        self.gathered += 1;
        if self.gathered >= BATCH { self.flush().await } else { Ok(()) }
    }

    /// Replies gather while `next` is ready at once, and go out as soon as it has to be waited for.
    pub async fn flushing_before<T>(&mut self, next: impl Future<Output = T>) -> Result<T, Failure> {
        let mut next = pin!(next);
        if let Some(ready) = next.as_mut().now_or_never() {
            return Ok(ready);
        }
        self.flush().await?;
        Ok(next.await)
    }

    /// Waits while the frontend does not read, which in turn holds back the CLI.
    async fn flush(&mut self) -> Result<(), Failure> {
        self.gathered = 0;
        // The frontend has gone, so no one will hear which failure this was.
        self.writer.flush().await.map_err(|_| Failure::Cut)
    }

    pub async fn end(mut self, result: Result<Finish, Failure>) -> Result<(), FrameError> {
        self.first_token = None;
        self.writer.send(&Reply::End(result)).await
    }
}
