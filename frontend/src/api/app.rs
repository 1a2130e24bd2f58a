//! The state that every route shares, and what a handler can take from it.

use std::sync::Arc;

use axum::extract::{FromRef, FromRequest, Request};

use super::{
    body::{self, Payload},
    budget::Budget,
};
use crate::{dispatch::Context, error::ApiError, gateway::Gateway};

#[derive(Clone)]
pub struct App {
    pub(super) gateway: Arc<Gateway>,
    bodies: Arc<Budget>,
}

impl App {
    pub fn new(gateway: Arc<Gateway>) -> Self {
        Self { bodies: Budget::new(gateway.config.limits.clone()), gateway }
    }
}

impl FromRef<App> for Arc<Gateway> {
    fn from_ref(app: &App) -> Self {
        app.gateway.clone()
    }
}

impl FromRequest<App> for Payload {
    type Rejection = ApiError;

    async fn from_request(request: Request, app: &App) -> Result<Self, ApiError> {
        if let Err(refusal) = body::check_encoding(request.headers()) {
            body::discard(request.into_body());
            return Err(refusal);
        }
        let project = request.extensions().get::<Context>().map(|context| context.caller.project.clone());
        Self::receive(request.into_body(), app.bodies.open(project.unwrap_or_default()), &app.gateway.config.limits)
            .await
    }
}
