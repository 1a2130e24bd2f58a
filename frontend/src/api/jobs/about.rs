//! A request about one job.

use std::sync::Arc;

use axum::{
    Extension,
    extract::FromRequestParts,
    http::request::Parts,
    response::{IntoResponse, Response},
};

use crate::{
    api::{App, params::Named},
    dispatch::Context,
    jobs::Jobs,
};

pub struct About {
    pub jobs: Arc<Jobs>,
    pub context: Context,
    pub id: String,
}

impl FromRequestParts<App> for About {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Response> {
        let Extension(context) =
            Extension::from_request_parts(parts, app).await.map_err(IntoResponse::into_response)?;
        let Named(id) = Named::from_request_parts(parts, app).await.map_err(IntoResponse::into_response)?;
        Ok(Self { jobs: app.gateway.jobs.clone(), context, id })
    }
}
