//! Responding to a call that may take minutes, through proxies that cut a silent one. For every dialect.

use std::convert::Infallible;

use axum::{
    Json,
    body::Body,
    http::{HeaderValue, header},
    response::{
        IntoResponse, Response, Sse,
        sse::{self, KeepAlive},
    },
};
use capitoline_config::Server;
use futures_util::{FutureExt, StreamExt, stream};
use serde::Serialize;
use serde_json::Value;
use tokio::{sync::mpsc, time::timeout};
use tokio_util::task::AbortOnDropHandle;

use super::{
    budget::Held,
    padding::{UNBUFFERED, padded},
};
use crate::{
    ask::{Completion, Event},
    error::{ApiError, Code},
    gateway::Plan,
};

/// Events that may wait for a slow client before the call itself is held back.
const BACKLOG: usize = 64;

/// A JSON response. If the work is slow, the status goes out first, and then spaces until the JSON.
pub async fn json<T: Serialize + 'static>(
    server: &Server,
    work: impl Future<Output = Result<T, ApiError>> + Send + 'static,
) -> Response {
    let mut work = Box::pin(work);
    if let Ok(result) = timeout(server.heartbeat_after_s.get(), &mut work).await {
        return result.map(Json).into_response();
    }
    let body = padded(" ", server.keepalive_s.get(), work.map(late));
    ([(header::CONTENT_TYPE, "application/json")], UNBUFFERED, body).into_response()
}

/// The end of a body whose status has gone out. An error is not JSON on purpose: SDKs take an error object under a
/// 200 for success, but raise on this, and do not repeat the call.
fn late<T: Serialize>(result: Result<T, ApiError>) -> Body {
    let encode = |value| serde_json::to_vec(&value).map_err(|error| Code::BadOutput.because(error.to_string()));
    let failed = |error: ApiError| format!("\nerror: {}\n", error.to_string().replace(['\r', '\n'], " ")).into_bytes();
    result.and_then(encode).unwrap_or_else(failed).into()
}

/// How a dialect writes an answer: whole, or as the one event stream.
pub trait Render: Send + 'static {
    type Whole: Serialize + 'static;

    fn whole(self, completion: Completion) -> impl Future<Output = Self::Whole> + Send;
    fn open(&mut self) -> Vec<sse::Event>;
    fn event(&mut self, event: Event) -> Vec<sse::Event>;
    /// A stream never just ends: clients take that for success.
    fn close(&mut self, result: Result<Completion, ApiError>) -> impl Future<Output = Vec<sse::Event>> + Send;
    fn heartbeat(&self) -> sse::Event;
}

/// An event that carries its type both as its name and in its data.
pub fn typed_frame(kind: &str, mut fields: Value) -> sse::Event {
    if let Some(fields) = fields.as_object_mut() {
        fields.shift_insert(0, "type".into(), kind.into());
    }
    sse::Event::default().event(kind).data(fields.to_string())
}

/// Runs a plan, and responds in the dialect of `render`.
pub async fn answer(server: &Server, plan: Plan, held: Held, streamed: bool, render: impl Render) -> Response {
    let name_ignored = ignoring(plan.ignored());
    if streamed {
        return name_ignored(stream(server, plan, held, render).await);
    }
    let whole = async move {
        let _held = held;
        Ok(render.whole(plan.run(None).await?).await)
    };
    name_ignored(json(server, whole).await)
}

/// A streamed response. Its headers wait a while for the first output, so that an early failure keeps its status.
async fn stream(server: &Server, plan: Plan, held: Held, mut render: impl Render) -> Response {
    let mut call = Running::start(plan, held);
    let interval = server.keepalive_s.get();
    let first = match timeout(interval, call.next()).await {
        Ok(Step::End(Err(error))) => return error.into_response(),
        first => first.ok(),
    };
    let (opening, heartbeat) = (render.open(), render.heartbeat());
    let rest = stream::unfold(Some((call, render, first)), async |state| {
        let (mut call, mut render, first) = state?;
        Some(match if let Some(first) = first { first } else { call.next().await } {
            Step::Event(event) => (render.event(event), Some((call, render, None))),
            Step::End(result) => (render.close(result.map(|completion| *completion)).await, None),
        })
    });
    let frames = stream::iter([opening]).chain(rest).flat_map(stream::iter).map(Ok::<_, Infallible>);
    (UNBUFFERED, Sse::new(frames).keep_alive(KeepAlive::new().interval(interval).event(heartbeat))).into_response()
}

/// A plan in a task of its own, so that its deadline holds even while the client does not read. Dropping it cancels.
struct Running {
    events: mpsc::Receiver<Event>,
    task: AbortOnDropHandle<Result<Completion, ApiError>>,
}

enum Step {
    Event(Event),
    End(Result<Box<Completion>, ApiError>),
}

impl Running {
    fn start(plan: Plan, held: Held) -> Self {
        let (sink, events) = mpsc::channel(BACKLOG);
        let task = tokio::spawn(async move {
            let _held = held;
            plan.run(Some(&sink)).await
        });
        Self { events, task: AbortOnDropHandle::new(task) }
    }

    /// Cancel safe.
    async fn next(&mut self) -> Step {
        if let Some(event) = self.events.recv().await {
            return Step::Event(event);
        }
        let failed = |_| Err(Code::CliCrashed.because("the gateway failed during the call; its log says why"));
        Step::End((&mut self.task).await.unwrap_or_else(failed).map(Box::new))
    }
}

/// Names the fields that had no effect. A name is the client's own text, so it is escaped.
pub fn ignoring(ignored: &[String]) -> impl FnOnce(Response) -> Response + use<> {
    let escaped = ignored.iter().map(|name| url::form_urlencoded::byte_serialize(name.as_bytes()).collect());
    let list = escaped.collect::<Vec<String>>().join(", ");
    move |mut response| {
        if let Some(list) = HeaderValue::from_str(&list).ok().filter(|list| !list.is_empty()) {
            response.headers_mut().insert("x-capitoline-ignored", list);
        }
        response
    }
}
