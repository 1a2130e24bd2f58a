//! A tool's arguments go past the transport, which would copy them once for each of its nested types.

use axum::body::Bytes;
use serde::Deserialize;
use serde_json::value::RawValue;

const NONE: &[u8] = b"{}";

#[derive(Deserialize)]
struct Message<'a> {
    #[serde(borrow)]
    params: Params<'a>,
}

#[derive(Deserialize)]
struct Params<'a> {
    #[serde(borrow)]
    arguments: &'a RawValue,
}

/// Gives the arguments, and the message without them. One that cannot be read is left for the transport to refuse.
pub fn lift(body: Bytes) -> (Bytes, Bytes) {
    let json = serde_json::from_slice(&body).ok().map(|message: Message| message.params.arguments.get().as_bytes());
    let Some(object) = json.filter(|json| json.starts_with(b"{")) else { return (NONE.into(), body) };
    let start = object.as_ptr().addr() - body.as_ptr().addr();
    (body.slice_ref(object), [&body[..start], NONE, &body[start + object.len()..]].concat().into())
}
