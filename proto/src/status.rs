//! What the runner knows of each provider.

use serde::{Deserialize, Serialize};

use crate::Effort;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ProviderStatus {
    pub id: String,
    pub state: State,
    /// For the owner: what is wrong and what to do, or what is worth knowing.
    pub detail: String,
    pub version: Option<String>,
    /// The login tells the model whose it is, so others must not be served.
    pub owner_only: bool,
    pub capabilities: Capabilities,
    /// The last listing that succeeded.
    pub models: Vec<ModelInfo>,
    /// The ids that an earlier listing had, and that one lacks.
    pub retired: Vec<String>,
    /// When that was, in Unix seconds.
    pub listed_at: Option<i64>,
    pub windows: Vec<Window>,
    /// Processes that are started and wait for a call, as of the last second.
    pub spares: usize,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum State {
    #[default]
    Starting,
    Ok,
    Missing,
    SignedOut,
    Unsafe,
    Failing,
}

/// What a provider can do beyond answering text with text.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Capabilities {
    /// Takes images.
    pub vision: bool,
    pub tools: bool,
    pub schema: bool,
    pub schema_form: SchemaForm,
    /// Honours temperature, an output limit and the like.
    pub sampling: bool,
    /// Makes images.
    pub draws: bool,
}

/// The schemas that a provider takes for an answer. The frontend adapts a client's to this.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SchemaForm {
    #[default]
    Any,
    /// The root must be an object.
    Object,
    /// So must it be here, and each object must be closed and require all its fields.
    Strict,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ModelInfo {
    /// What a call names.
    pub id: String,
    /// What an alias stands for today.
    pub resolved: Option<String>,
    pub efforts: Vec<Effort>,
}

/// One of a subscription's quota windows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Window {
    pub name: String,
    /// From 0 to 1.
    pub used: f64,
    /// Unix seconds.
    pub resets_at: Option<i64>,
}
