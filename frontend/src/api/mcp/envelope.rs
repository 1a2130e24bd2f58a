//! What the gateway reads of a message itself. The transport judges it, and answers one that cannot be read.

use axum::body::Bytes;
use rmcp::model::RequestId;
use serde::Deserialize;
use serde_json::value::RawValue;

const NO_ARGUMENTS: &[u8] = b"{}";

pub enum Envelope {
    Call { id: RequestId, arguments: Bytes },
    Cancellation(RequestId),
    Other,
}

#[derive(Deserialize)]
struct Message<'a> {
    method: String,
    id: Option<RequestId>,
    #[serde(borrow)]
    params: Params<'a>,
}

#[derive(Deserialize)]
struct Params<'a> {
    #[serde(rename = "requestId")]
    request_id: Option<RequestId>,
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
}

impl Envelope {
    /// Also gives the message for the transport. A tool's arguments are left out of it: rmcp would copy them once for
    /// each of its nested types.
    pub fn open(body: &Bytes) -> (Self, Bytes) {
        let Ok(Message { method, id, params }) = serde_json::from_slice(body) else {
            return (Self::Other, body.clone());
        };
        let object = params.arguments.map(|raw| raw.get().as_bytes()).filter(|json| json.starts_with(b"{"));
        match (method.as_str(), id, params.request_id, object) {
            ("tools/call", Some(id), _, Some(arguments)) => {
                let start = arguments.as_ptr().addr() - body.as_ptr().addr();
                let rest = [&body[..start], NO_ARGUMENTS, &body[start + arguments.len()..]].concat();
                (Self::Call { id, arguments: body.slice_ref(arguments) }, rest.into())
            }
            ("tools/call", Some(id), _, None) => (Self::Call { id, arguments: NO_ARGUMENTS.into() }, body.clone()),
            ("notifications/cancelled", _, Some(id), _) => (Self::Cancellation(id), body.clone()),
            _ => (Self::Other, body.clone()),
        }
    }
}
