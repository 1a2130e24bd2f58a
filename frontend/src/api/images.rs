//! `POST /v1/images/generations`.

use std::sync::Arc;

use axum::{Extension, extract::State, response::Response};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{body::Payload, respond, wire};
use crate::{
    dispatch::Context,
    drawing::{Commission, Format, Picture},
    error::ApiError,
    gateway::Gateway,
};

#[derive(Deserialize, JsonSchema)]
pub struct ImageRequest {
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

#[derive(Serialize, JsonSchema)]
pub struct Images {
    created: i64,
    data: [Encoded; 1],
    model: String,
    /// `png`, `jpeg`, `webp` or `gif`.
    output_format: &'static str,
    /// Such as `1024x1536`.
    size: String,
    capitoline: Drawn,
}

impl Images {
    fn new(mut picture: Picture, ignored: Vec<String>) -> Self {
        Self {
            created: capitoline_host::now(),
            data: [Encoded { b64_json: std::mem::take(&mut picture.base64) }],
            model: picture.model.clone(),
            output_format: picture.mime.trim_start_matches("image/"),
            size: format!("{}x{}", picture.width, picture.height),
            capitoline: Drawn { picture, ignored },
        }
    }
}

#[derive(Serialize, JsonSchema)]
struct Encoded {
    b64_json: String,
}

#[derive(Serialize, JsonSchema)]
struct Drawn {
    #[serde(flatten)]
    picture: Picture,
    ignored: Vec<String>,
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
        Ok(Images::new(commission.run(&gateway.dispatcher, &context).await?, ignored))
    };
    Ok(name_ignored(respond::json(&config.server, work).await))
}
