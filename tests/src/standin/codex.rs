pub fn routes() -> axum::Router<std::sync::Arc<super::Stage>> {
    axum::Router::new()
}
