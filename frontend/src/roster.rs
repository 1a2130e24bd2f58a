//! The names that a caller may ask, and whether each can answer now.

use capitoline_config::Council;
use capitoline_proto::{Capabilities, Effort};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    auth::Caller,
    deliberate::{self, Quorum},
    dispatch::{Catalog, Model},
    error::ApiError,
    gateway::Gateway,
};

pub struct Entry {
    pub name: String,
    pub provider: String,
    pub kind: Kind,
    pub efforts: Vec<Effort>,
    pub capabilities: Capabilities,
    /// Why it cannot answer now.
    pub obstacle: Option<ApiError>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Text,
    Image,
    Council,
}

pub fn of(gateway: &Gateway, catalog: &Catalog, caller: &Caller) -> Vec<Entry> {
    let models = catalog.models().map(|model| describe(gateway, catalog, caller, model));
    let councils =
        gateway.config.enabled_councils().map(|(name, settings)| describe_council(gateway, caller, name, settings));
    models.chain(councils).filter(|entry| caller.may_use(&[&entry.name]).is_ok()).collect()
}

pub async fn find(gateway: &Gateway, caller: &Caller, name: &str) -> Result<Entry, ApiError> {
    if let Some(settings) = gateway.config.enabled_council(name) {
        caller.may_use(&[name])?;
        deliberate::settle(&gateway.dispatcher, settings.names()).await;
        return Ok(describe_council(gateway, caller, name, settings));
    }
    let model = gateway.dispatcher.resolve(caller, name).await?;
    Ok(describe(gateway, &gateway.dispatcher.catalog(), caller, &model))
}

fn describe(gateway: &Gateway, catalog: &Catalog, caller: &Caller, model: &Model) -> Entry {
    Entry {
        name: model.name.clone(),
        provider: model.provider.clone(),
        kind: if model.image { Kind::Image } else { Kind::Text },
        efforts: model.efforts.clone(),
        capabilities: Capabilities {
            draws: model.image,
            ..if model.image { Capabilities::default() } else { model.capabilities }
        },
        obstacle: gateway.dispatcher.obstacle(catalog, model, caller),
    }
}

fn describe_council(gateway: &Gateway, caller: &Caller, name: &str, settings: &Council) -> Entry {
    let Quorum { capabilities, obstacle } = Quorum::now(&gateway.dispatcher, settings, caller);
    // An effort chooses between its two shapes.
    let efforts = if settings.ranking { vec![Effort::Low, Effort::Medium] } else { Vec::new() };
    Entry { name: name.into(), provider: Quorum::PROVIDER.into(), kind: Kind::Council, efforts, capabilities, obstacle }
}
