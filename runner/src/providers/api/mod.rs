//! OpenAI's chat dialect, as compatible servers speak it.

mod chunks;
mod failure;
mod request;

use capitoline_proto::{Capabilities, ModelInfo, SchemaForm};
use serde_json::Value;

pub use chunks::Chunks;
pub use failure::failure;
pub use request::request;

/// What the dialect can carry. A server that cannot do one of these says so itself.
pub const CAPABILITIES: Capabilities = Capabilities {
    vision: true,
    tools: true,
    schema: true,
    schema_form: SchemaForm::Object,
    sampling: true,
    draws: false,
};

pub fn models(listing: &[u8]) -> Vec<ModelInfo> {
    let listing: Value = serde_json::from_slice(listing).unwrap_or_default();
    let entries = listing["data"].as_array().or(listing.as_array()).into_iter().flatten();
    entries.filter_map(|entry| Some(ModelInfo { id: entry["id"].as_str()?.into(), ..ModelInfo::default() })).collect()
}
