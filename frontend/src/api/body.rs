//! Reading a request's body, within bounds on its size, its time, and the memory that all bodies hold.

use std::time::Duration;

use axum::{
    body::{Body, BodyDataStream, HttpBody},
    http::{HeaderMap, header::CONTENT_ENCODING},
};
use capitoline_config::Limits;
use futures_util::StreamExt;
use tokio::time::timeout;

use super::budget::Held;
use crate::error::{ApiError, Code};

/// How long a refused client may go on sending.
const DISCARD_FOR: Duration = Duration::from_secs(3);

pub struct Payload {
    pub bytes: Vec<u8>,
    pub held: Held,
}

impl Payload {
    pub(super) async fn receive(body: Body, held: Held, limits: &Limits) -> Result<Self, ApiError> {
        let mut chunks = body.into_data_stream();
        let read = timeout(limits.body_timeout_s.get(), Self::read(&mut chunks, held, limits)).await;
        let late = |_| {
            Code::BadRequest.because(format!("the body took over {} (limits.body_timeout_s)", limits.body_timeout_s))
        };
        read.map_err(late)?.inspect_err(|_| discard(Body::new(chunks)))
    }

    /// Bytes are charged as they arrive, so announcing a large body takes nothing from others.
    async fn read(chunks: &mut BodyDataStream, mut held: Held, limits: &Limits) -> Result<Self, ApiError> {
        let too_large =
            || Code::TooLarge.because(format!("the body is over {} bytes (limits.body_bytes)", limits.body_bytes));
        let announced =
            usize::try_from(HttpBody::size_hint(chunks).lower()).ok().filter(|&size| size <= limits.body_bytes);
        let mut bytes = Vec::with_capacity(announced.ok_or_else(too_large)?);
        while let Some(chunk) = chunks.next().await {
            let chunk = chunk.map_err(|_| Code::BadRequest.because("the body broke off"))?;
            if bytes.len() + chunk.len() > limits.body_bytes {
                return Err(too_large());
            }
            held.grow(chunk.len())?;
            bytes.extend_from_slice(&chunk);
        }
        // A form has none, since it escapes JSON's punctuation.
        held.weigh_values(&bytes)?;
        Ok(Self { bytes, held })
    }
}

/// Other values pass, since some clients put their character set in this header.
pub fn check_encoding(headers: &HeaderMap) -> Result<(), ApiError> {
    let named = |name: &&str| headers.get(CONTENT_ENCODING).is_some_and(|value| value == name);
    ["gzip", "deflate", "br", "zstd"].into_iter().find(named).map_or(Ok(()), |name| {
        Err(Code::BadRequest.because(format!("the body is compressed (Content-Encoding: {name}); send it plain")))
    })
}

/// Many clients read no response until they have sent their body, and would see a reset in place of the error.
pub fn discard(body: Body) {
    let mut chunks = body.into_data_stream();
    tokio::spawn(timeout(DISCARD_FOR, async move { while let Some(Ok(_)) = chunks.next().await {} }));
}
