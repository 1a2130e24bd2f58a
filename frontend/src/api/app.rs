//! The state that every route shares, and what a handler can take from it.

use std::sync::Arc;

use axum::extract::{FromRef, FromRequest, Request};

use super::{
    body::{Budget, Payload},
    mcp::OpenCalls,
};
use crate::{error::ApiError, gateway::Gateway};

#[derive(Clone)]
pub struct App {
    pub(super) gateway: Arc<Gateway>,
    bodies: Budget,
    mcp_calls: OpenCalls,
}

impl App {
    pub fn new(gateway: Arc<Gateway>) -> Self {
        Self { bodies: Budget::new(&gateway.config.limits), mcp_calls: OpenCalls::default(), gateway }
    }
}

impl FromRef<App> for Arc<Gateway> {
    fn from_ref(app: &App) -> Self {
        app.gateway.clone()
    }
}

impl FromRef<App> for OpenCalls {
    fn from_ref(app: &App) -> Self {
        app.mcp_calls.clone()
    }
}

impl FromRequest<App> for Payload {
    type Rejection = ApiError;

    async fn from_request(request: Request, app: &App) -> Result<Self, ApiError> {
        Self::receive(request.into_body(), &app.bodies, &app.gateway.config.limits).await
    }
}
