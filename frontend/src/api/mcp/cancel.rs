//! `notifications/cancelled`. Before revision 2026-07-28 a client cancels by that, and leaves the call's stream open.

use std::{collections::HashMap, sync::Arc};

use axum::{body::Body, response::Response};
use futures_util::StreamExt;
use parking_lot::Mutex;
use rmcp::model::RequestId;
use tokio_util::sync::CancellationToken;

use crate::auth::Caller;

/// With no sessions, a call is known by its caller's project and name, and by its id.
type Name = (String, String, RequestId);

#[derive(Clone, Default)]
pub struct OpenCalls(Arc<Mutex<HashMap<Name, Vec<CancellationToken>>>>);

/// A call's entry, which goes when this is dropped.
pub struct Entry {
    calls: OpenCalls,
    name: Name,
    cancel: CancellationToken,
}

fn name(caller: &Caller, id: RequestId) -> Name {
    (caller.project.clone(), caller.name.clone(), id)
}

impl OpenCalls {
    pub fn enter(&self, caller: &Caller, id: RequestId) -> Entry {
        let name = name(caller, id);
        let cancel = CancellationToken::new();
        self.0.lock().entry(name.clone()).or_default().push(cancel.clone());
        Entry { calls: self.clone(), name, cancel }
    }

    /// Clients that share a key number their calls alike. In doubt, no paid answer is thrown away.
    pub fn cancel(&self, caller: &Caller, id: RequestId) {
        if let Some([only]) = self.0.lock().get(&name(caller, id)).map(Vec::as_slice) {
            only.cancel();
        }
    }
}

impl Entry {
    /// A cancelled call's stream ends with no result, and that stops the call as a disconnect does.
    pub fn attach(self, response: Response) -> Response {
        let cancelled = async move {
            let entry = self;
            entry.cancel.cancelled().await;
        };
        response.map(|body| Body::from_stream(body.into_data_stream().take_until(cancelled)))
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        let mut calls = self.calls.0.lock();
        let Some(namesakes) = calls.get_mut(&self.name) else { return };
        // Cancelling it tells this entry's token from its namesakes', and every cancelled one is as good as gone.
        self.cancel.cancel();
        namesakes.retain(|token| !token.is_cancelled());
        if namesakes.is_empty() {
            calls.remove(&self.name);
        }
    }
}
