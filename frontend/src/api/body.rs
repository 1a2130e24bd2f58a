//! Reading a request's body, within bounds on its size, its time, and the memory that all bodies hold.

use std::{sync::Arc, time::Duration};

use axum::body::{Body, BodyDataStream, HttpBody};
use capitoline_config::Limits;
use futures_util::StreamExt;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::timeout,
};

use crate::error::{ApiError, Code};

/// How long a refused client may go on sending.
const DISCARD_FOR: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub struct Budget(Arc<Semaphore>);

/// A body's share of the budget. It is kept for as long as what was parsed from the body.
pub struct Held {
    budget: Budget,
    share: Option<OwnedSemaphorePermit>,
}

impl Held {
    pub fn grow(&mut self, bytes: usize) -> Result<(), ApiError> {
        let more = self.budget.0.clone().try_acquire_many_owned(bytes as u32).map_err(|_| {
            Code::Busy.because("the gateway holds all the request bodies that it may (limits.bodies_held_bytes)")
        })?;
        match &mut self.share {
            Some(share) => share.merge(more),
            none => *none = Some(more),
        }
        Ok(())
    }
}

pub struct Payload {
    pub bytes: Vec<u8>,
    pub held: Held,
}

impl Budget {
    pub fn new(limits: &Limits) -> Self {
        Self(Arc::new(Semaphore::new(limits.bodies_held_bytes.min(Semaphore::MAX_PERMITS))))
    }

    /// Bytes are charged as they arrive, so announcing a large body takes nothing from others.
    async fn read(&self, chunks: &mut BodyDataStream, limits: &Limits) -> Result<Payload, ApiError> {
        let too_large =
            || Code::TooLarge.because(format!("the body is over {} bytes (limits.body_bytes)", limits.body_bytes));
        let announced =
            usize::try_from(HttpBody::size_hint(chunks).lower()).ok().filter(|&size| size <= limits.body_bytes);
        let mut payload = Payload {
            bytes: Vec::with_capacity(announced.ok_or_else(too_large)?),
            held: Held { budget: self.clone(), share: None },
        };
        while let Some(chunk) = chunks.next().await {
            let chunk = chunk.map_err(|_| Code::BadRequest.because("the body broke off"))?;
            if payload.bytes.len() + chunk.len() > limits.body_bytes {
                return Err(too_large());
            }
            payload.held.grow(chunk.len())?;
            payload.bytes.extend_from_slice(&chunk);
        }
        Ok(payload)
    }
}

impl Payload {
    pub(super) async fn receive(body: Body, budget: &Budget, limits: &Limits) -> Result<Self, ApiError> {
        let mut chunks = body.into_data_stream();
        let read = timeout(limits.body_timeout_s.get(), budget.read(&mut chunks, limits)).await;
        let late = |_| {
            Code::BadRequest.because(format!("the body took over {} (limits.body_timeout_s)", limits.body_timeout_s))
        };
        read.map_err(late)?.inspect_err(|_| discard(Body::new(chunks)))
    }
}

/// Many clients read no response until they have sent their body, and would see a reset in place of the error.
pub fn discard(body: Body) {
    let mut chunks = body.into_data_stream();
    tokio::spawn(timeout(DISCARD_FOR, async move { while let Some(Ok(_)) = chunks.next().await {} }));
}
