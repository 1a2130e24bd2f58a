//! `POST /v1/images/generations`.

use std::sync::Arc;

use axum::{Extension, extract::State, response::Response};
use serde::Deserialize;
use serde_json::json;

use super::{body::Payload, respond, wire};
use crate::{
    dispatch::Context,
    drawing::{Commission, Format},
    error::ApiError,
    gateway::Gateway,
};

#[derive(Deserialize)]
struct ImageRequest {
    prompt: String,
    model: Option<String>,
    n: Option<u32>,
    response_format: Option<String>,
    output_format: Option<Format>,
    stream: Option<bool>,
    size: Option<String>,
    quality: Option<String>,
    style: Option<String>,
}

impl ImageRequest {
    fn refuse_unsupported(&self) -> Result<(), ApiError> {
        wire::refuse([
            ("n", self.n.is_some_and(|n| n != 1), "a call makes one image; send a request for each"),
            (
                "response_format",
                self.response_format.as_ref().is_some_and(|format| format != "b64_json"),
                "only b64_json is supported",
            ),
            ("stream", self.stream == Some(true), "an image comes whole; leave it out"),
        ])
    }

    /// No CLI takes these.
    fn ignored(&self) -> impl Iterator<Item = String> {
        let fields = [("size", &self.size), ("quality", &self.quality), ("style", &self.style)];
        fields
            .into_iter()
            .filter(|(_, value)| !matches!(value.as_deref(), None | Some("" | "auto")))
            .map(|(name, _)| name.into())
    }
}

pub async fn generate(
    State(gateway): State<Arc<Gateway>>,
    Extension(context): Extension<Context>,
    Payload { bytes, held }: Payload,
) -> Result<Response, ApiError> {
    let (request, mut ignored) = wire::parse_leniently::<ImageRequest>(&bytes)?;
    request.refuse_unsupported()?;
    ignored.extend(request.ignored());
    let ImageRequest { prompt, model, output_format, .. } = request;
    let commission =
        Commission::new(&gateway.dispatcher, &context.caller, prompt, model.as_deref(), output_format).await?;
    let (config, name_ignored) = (gateway.config.clone(), respond::ignoring(&ignored));
    let work = async move {
        let _held = held;
        let picture = commission.run(&gateway.dispatcher, &context).await?;
        let mut body = json!({ "created": capitoline_host::now(), "data": [{}], "capitoline": picture });
        (body["data"][0]["b64_json"], body["capitoline"]["ignored"]) = (picture.base64.into(), ignored.into());
        Ok(body)
    };
    Ok(name_ignored(respond::json(&config.server, work).await))
}
