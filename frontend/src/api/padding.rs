//! Keeping a response alive through proxies that cut a silent one.

use std::time::Duration;

use axum::body::Body;
use futures_util::{StreamExt, stream};
use tokio::time::timeout;

/// Asks nginx to pass each piece on as it comes.
pub const UNBUFFERED: [(&str, &str); 1] = [("x-accel-buffering", "no")];

/// `filler` at once and after each `interval`, and then the body that `work` gives.
pub fn padded(filler: &'static str, interval: Duration, work: impl Future<Output = Body> + Send + 'static) -> Body {
    let rest = stream::unfold(Some(Box::pin(work)), move |work| async move {
        let mut work = work?;
        Some(match timeout(interval, &mut work).await {
            Ok(body) => (body, None),
            Err(_) => (filler.into(), Some(work)),
        })
    });
    Body::from_stream(stream::iter([filler.into()]).chain(rest).flat_map(Body::into_data_stream))
}
