//! Answering one call with one CLI process.

use std::{sync::Arc, time::Duration};

use capitoline_proto::{Call, Failure, Finish, Reply};
use futures_util::FutureExt;
use tokio::time::Instant;

use crate::{
    board::Entry,
    conversation::{Conversation, Event},
    pool::{Pool, Urgent},
    replies::Replies,
};

/// How long a process may go on after its answer, to report the quota windows.
const LINGER: Duration = Duration::from_secs(2);
/// Lets the frontend pass the first token on before a new process competes for the processor.
const REFILL_DELAY: Duration = Duration::from_millis(2);
/// A model may think for minutes before its first token, and the next call should not start cold for that.
const REFILL_LATEST: Duration = Duration::from_millis(250);

pub async fn answer(pool: &Arc<Pool>, call: &Call, replies: &mut Replies, entry: &Entry) -> Result<Finish, Failure> {
    pool.admit(call)?;
    tokio::spawn(refill_after(replies.first_token(), pool.urgent()));
    let began = Instant::now();
    let result = match attempt(pool, call, replies, entry).await {
        Err(Failure::SignedOut) if pool.renew(began).await => attempt(pool, call, replies, entry).await,
        result => result,
    };
    result.inspect(|_| pool.answered(call))
}

async fn attempt(pool: &Pool, call: &Call, replies: &mut Replies, entry: &Entry) -> Result<Finish, Failure> {
    if let Some(mut spare) = pool.take(call).await {
        match relay(&mut spare, call, replies, entry).await {
            Err(Failure::Crashed) if !spare.responded() => tracing::info!("a spare had died; starting cold"),
            result => return linger(spare, entry, result),
        }
    }
    let mut cold = pool.cold(call).await?;
    let result = relay(&mut cold, call, replies, entry).await;
    linger(cold, entry, result)
}

async fn refill_after(first_token: impl Future, urgent: Urgent) {
    _ = tokio::time::timeout(REFILL_LATEST, first_token).await;
    tokio::time::sleep(REFILL_DELAY).await;
    drop(urgent);
}

async fn relay(cli: &mut Conversation, call: &Call, replies: &mut Replies, entry: &Entry) -> Result<Finish, Failure> {
    cli.begin(call);
    loop {
        match replies.flushing_before(cli.next()).await? {
            Event::Reply(Reply::End(result)) => return result,
            Event::Reply(reply) => replies.push(&reply).await?,
            Event::Windows(windows) => entry.report_windows(windows),
            Event::Stop => return Err(Failure::Crashed),
            Event::Ready => {}
        }
    }
}

fn linger<T>(mut cli: Conversation, entry: &Entry, result: T) -> T {
    let entry = entry.clone();
    let mut rest = Box::pin(async move {
        loop {
            match cli.next().await {
                Event::Windows(windows) => entry.report_windows(windows),
                Event::Stop => break,
                Event::Reply(_) | Event::Ready => {}
            }
        }
    });
    // A process that must be stopped before it spends another request is stopped here and now.
    if rest.as_mut().now_or_never().is_none() {
        tokio::spawn(tokio::time::timeout(LINGER, rest));
    }
    result
}
