//! OpenAI's chat dialect, as compatible servers speak it.

mod chunks;
mod failure;
mod request;

use capitoline_proto::{Capabilities, ModelInfo, SchemaForm};
use serde_json::Value;

pub use chunks::Chunks;
pub use failure::{failure, wait_s};
pub use request::{NO_SIGNATURE, request};

/// What the dialect can carry. A server that cannot do one of these says so itself.
pub const CAPABILITIES: Capabilities = Capabilities {
    vision: true,
    tools: true,
    schema: true,
    schema_form: SchemaForm::Object,
    sampling: true,
    draws: false,
};

/// One page of a listing: its models, and whether more follow them.
pub fn models(page: &[u8]) -> Option<(Vec<ModelInfo>, bool)> {
    let page: Value = serde_json::from_slice(page).ok()?;
    let entries = page["data"].as_array().or(page.as_array())?.iter();
    let models =
        entries.filter_map(|entry| Some(ModelInfo { id: entry["id"].as_str()?.into(), ..ModelInfo::default() }));
    Some((models.collect(), page["has_more"] == true))
}
