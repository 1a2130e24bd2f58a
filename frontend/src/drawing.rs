//! Making an image, for every interface that offers it.

use std::{io::Cursor, sync::Arc};

use base64::{Engine, engine::general_purpose::STANDARD};
use capitoline_proto::{Finish, ImageType, Output, Prompt};
use image::{DynamicImage, ImageFormat, codecs::jpeg::JpegEncoder};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    ask::{Ask, image as pixels},
    auth::Caller,
    dispatch::{Context, Dispatcher, Model, Route},
    error::{ApiError, Code},
};

/// In order of preference.
const DEFAULT_MODELS: [(&str, &str); 2] = [("codex", "codex-image"), ("antigravity", "antigravity-image")];
const JPEG_QUALITY: u8 = 92;

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Png,
    Jpeg,
}

/// An image request that has passed every check that costs nothing.
pub struct Commission {
    route: Route,
    format: Option<Format>,
}

/// What is said of the image is read from its bytes.
#[derive(Serialize, JsonSchema)]
pub struct Picture {
    #[serde(skip)]
    pub base64: String,
    pub provider: String,
    pub model: String,
    pub mime: &'static str,
    pub width: u32,
    pub height: u32,
    pub bytes: usize,
}

impl Commission {
    pub async fn new(
        dispatcher: &Dispatcher,
        caller: &Caller,
        prompt: String,
        model: Option<&str>,
        format: Option<Format>,
    ) -> Result<Self, ApiError> {
        if prompt.trim().is_empty() {
            return Err(ApiError::field("prompt", "it is blank"));
        }
        let model = match model.filter(|name| !name.is_empty()) {
            Some(name) => dispatcher.resolve(caller, name).await?,
            None => first_available(dispatcher, caller).await?,
        };
        let ask = Ask { prompt: Prompt { output: Output::Image, ..Prompt::of(prompt) }, ..Ask::default() };
        Ok(Self { route: Route::negotiate(model, ask)?, format })
    }

    pub async fn run(self, dispatcher: &Dispatcher, context: &Context) -> Result<Picture, ApiError> {
        let Self { route, format } = self;
        let answer = dispatcher.call(context, &route, None).await?.answer;
        let Some(base64) = answer.image else {
            return Err(match answer.finish {
                Finish::Refusal => {
                    Code::VendorRejected.because("the model refused to make this image; change the prompt")
                }
                _ => Code::BadOutput.because(format!("{} made no image; send the request again", route.model.name)),
            });
        };
        let picture = pixels::PIXELS.run(move || picture(&base64, format, &route.model)).await;
        picture.map_err(|why| Code::BadOutput.because(format!("the model gave no usable image: {why}")))
    }
}

async fn first_available(dispatcher: &Dispatcher, caller: &Caller) -> Result<Arc<Model>, ApiError> {
    let mut obstacle = None;
    for (provider, name) in DEFAULT_MODELS {
        let catalog = dispatcher.settled(|id| id == provider).await;
        let Ok(model) = catalog.find(name) else { continue };
        match caller.may_use(&[name]).err().or_else(|| dispatcher.obstacle(&catalog, &model, caller)) {
            None => return Ok(model),
            error => obstacle = obstacle.or(error),
        }
    }
    let cure = "images need Codex with a ChatGPT plan, or Antigravity; see `capctl status`";
    Err(obstacle.unwrap_or_else(|| Code::ModelUnavailable.because(format!("no image model is available: {cure}"))))
}

fn picture(base64: &str, format: Option<Format>, model: &Model) -> Result<Picture, String> {
    let bytes = STANDARD.decode(base64).map_err(|_| "it is not base64")?;
    let (mime, image) = pixels::decode(&bytes)?;
    let (mime, bytes) = match (format, mime) {
        (None, _) | (Some(Format::Png), ImageType::Png) | (Some(Format::Jpeg), ImageType::Jpeg) => (mime, bytes),
        (Some(format), _) => convert(&image, format).map_err(|error| error.to_string())?,
    };
    Ok(Picture {
        base64: STANDARD.encode(&bytes),
        provider: model.provider.clone(),
        model: model.name.clone(),
        mime: mime.into(),
        width: image.width(),
        height: image.height(),
        bytes: bytes.len(),
    })
}

fn convert(image: &DynamicImage, format: Format) -> image::ImageResult<(ImageType, Vec<u8>)> {
    let mut bytes = Vec::new();
    let mime = match format {
        Format::Png => image.write_to(Cursor::new(&mut bytes), ImageFormat::Png).map(|()| ImageType::Png),
        Format::Jpeg => {
            // JPEG has no transparency, and what lies under a clear pixel is arbitrary.
            let mut paper = image::RgbaImage::from_pixel(image.width(), image.height(), [u8::MAX; 4].into());
            image::imageops::overlay(&mut paper, &image.to_rgba8(), 0, 0);
            JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY).encode_image(&paper).map(|()| ImageType::Jpeg)
        }
    };
    Ok((mime?, bytes))
}
