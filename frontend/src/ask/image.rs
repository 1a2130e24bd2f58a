//! Images from clients. A CLI swaps one that it cannot decode for a note and answers anyway, so each is decoded here.

use std::io::Cursor;

use base64::{Engine, engine::GeneralPurpose, engine::general_purpose::STANDARD};
use capitoline_config::Limits;
use capitoline_proto::{Image, ImageType};
use image::{DynamicImage, ImageReader};

use super::workshop::Workshop;
use crate::error::ApiError;

/// A small file can unpack to gigabytes. This holds a photograph of 64 megapixels.
const DECODED_BYTES: u64 = 256 << 20;
pub static PIXELS: Workshop = Workshop::new("the image is corrupt");

/// Takes base64 with or without its padding.
const LENIENT: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    base64::engine::general_purpose::PAD.with_decode_padding_mode(base64::engine::DecodePaddingMode::Indifferent),
);

/// Call this before decoding the next image, so that too many are refused quickly.
pub fn check_count(count: usize, limits: &Limits, param: &str) -> Result<(), ApiError> {
    let too_many = || ApiError::field(param, format!("there are over {} images (limits.images)", limits.images));
    (count <= limits.images).then_some(()).ok_or_else(too_many)
}

pub async fn from_data_url(url: &str, limits: &Limits, param: &str) -> Result<Image, ApiError> {
    match url.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,")) {
        Some((_, base64)) => from_base64(base64, limits, param).await,
        None => Err(ApiError::field(param, "a remote image is not fetched; send it as a base64 data: URL")),
    }
}

/// The type is read from the bytes, since clients often declare the wrong one.
pub async fn from_base64(base64: &str, limits: &Limits, param: &str) -> Result<Image, ApiError> {
    let unwrapped: String = base64.split_ascii_whitespace().collect();
    let bytes = LENIENT.decode(unwrapped).map_err(|_| ApiError::field(param, "the image is not valid base64"))?;
    if bytes.len() > limits.image_bytes {
        let limit = limits.image_bytes;
        return Err(ApiError::field(param, format!("the image is over {limit} bytes (limits.image_bytes)")));
    }
    let checked = PIXELS.run(move || Ok(Image { mime: decode(&bytes)?.0, base64: STANDARD.encode(&bytes) }));
    checked.await.map_err(|why| ApiError::field(param, why))
}

pub fn decode(bytes: &[u8]) -> Result<(ImageType, DynamicImage), String> {
    let known = image::guess_format(bytes).ok().and_then(|format| Some((format, format.to_mime_type().parse().ok()?)));
    let (format, mime) = known.ok_or("the image is corrupt, or is not PNG, JPEG, WebP or GIF")?;
    let mut limits = image::Limits::default();
    limits.max_alloc = Some(DECODED_BYTES);
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    reader.limits(limits);
    match reader.decode() {
        Ok(pixels) => Ok((mime, pixels)),
        Err(image::ImageError::Limits(_)) => Err("the image has too many pixels; scale it down".into()),
        Err(error) => Err(format!("the image is corrupt: {error}")),
    }
}
