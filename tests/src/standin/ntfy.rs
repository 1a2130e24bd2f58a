//! An ntfy server that keeps no files, with one topic, and a proxy that redirects to it.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::IntoResponse;
use axum::routing::post;

use super::stage::Stage;

const MESSAGE_LIMIT: usize = 4096;

pub fn routes() -> Router<Arc<Stage>> {
    Router::new().route("/notify", post(publish).get("the topic's web page")).route("/moved/{status}", post(moved))
}

async fn publish(State(stage): State<Arc<Stage>>, text: String) -> StatusCode {
    if text.len() >= MESSAGE_LIMIT {
        return StatusCode::BAD_REQUEST;
    }
    stage.notifications.lock().push(text);
    StatusCode::OK
}

async fn moved(Path(status): Path<u16>, _text: String) -> impl IntoResponse {
    (StatusCode::from_u16(status).unwrap(), [("location", "/notify")])
}
