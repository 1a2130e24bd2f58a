//! The files that pages load, all from the binary.

use std::sync::LazyLock;

use axum::{
    extract::Path,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use sha2::{Digest, Sha256};

const FILES: [(&str, &str, &str); 3] = [
    ("console.css", "text/css; charset=utf-8", include_str!("assets/console.css")),
    ("console.js", "text/javascript; charset=utf-8", include_str!("assets/console.js")),
    ("icon.svg", "image/svg+xml", include_str!("assets/icon.svg")),
];

/// Goes in each file's URL, so that a browser may keep the file for ever.
pub static VERSION: LazyLock<String> =
    LazyLock::new(|| format!("{:.12x}", Sha256::digest(FILES.map(|(.., text)| text).concat())));

pub async fn serve(Path(wanted): Path<String>) -> Response {
    let Some((_, kind, text)) = FILES.into_iter().find(|(name, ..)| *name == wanted) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    ([(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "max-age=31536000, immutable")], text).into_response()
}
