//! What a consultation really runs, as the client is told.

use std::collections::BTreeMap;

use capitoline_proto::Effort;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Mode, Order};
use crate::{deliberate::seating::Misses, dispatch::Route};

/// With no `maxTokens` none is sent, since a vendor refuses one above its model's own limit.
const DEFAULT_MAX_TOKENS: u32 = 120_000;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Effective {
    pub mode: Mode,
    pub vendors: Vec<String>,
    pub models: BTreeMap<String, Option<String>>,
    #[schemars(with = "String")]
    pub effort: Effort,
    #[serde(rename = "maxTokens")]
    pub max_tokens: u32,
    pub system_provided: bool,
    pub per_vendor: BTreeMap<String, PerVendor>,
    /// The fields that no vendor gets.
    pub ignored: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub temperature: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub synthesizer: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub council: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blind: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schema_name: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct PerVendor {
    pub model: Option<String>,
    #[schemars(with = "Option<String>")]
    pub effort: Option<Effort>,
    pub ignored: Vec<String>,
    /// Why it cannot answer now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unavailable: Option<String>,
}

impl Effective {
    /// With no vendors yet.
    pub(super) fn of(order: &Order) -> Self {
        Self {
            mode: order.mode,
            vendors: Vec::new(),
            models: BTreeMap::new(),
            effort: order.effort.unwrap_or_default(),
            max_tokens: order.max_tokens.unwrap_or(DEFAULT_MAX_TOKENS),
            system_provided: order.system.is_some(),
            per_vendor: BTreeMap::new(),
            ignored: Vec::new(),
            temperature: order.temperature,
            synthesizer: None,
            council: order.council.clone(),
            blind: (order.mode == Mode::Debate).then_some(order.blind),
            schema_name: None,
        }
    }

    pub(super) fn add(&mut self, vendor: &str, entry: PerVendor) {
        self.vendors.push(vendor.into());
        self.models.insert(vendor.into(), entry.model.clone());
        self.per_vendor.insert(vendor.into(), entry);
    }
}

impl PerVendor {
    pub(super) fn absent(misses: &Misses) -> Self {
        let (model, cause) = misses.cause();
        Self { model: model.map(String::from), unavailable: Some(cause.to_string()), ..Self::default() }
    }
}

impl From<&Route> for PerVendor {
    fn from(Route { model, effort, ignored, .. }: &Route) -> Self {
        Self { model: Some(model.name.clone()), effort: *effort, ignored: ignored.clone(), unavailable: None }
    }
}
