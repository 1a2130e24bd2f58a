//! The names that a caller may ask, and whether each can answer now.

use capitoline_proto::{Capabilities, Effort};
use serde::{Deserialize, Serialize};

use crate::{
    auth::Caller,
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

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Text,
    Image,
}

pub fn of(gateway: &Gateway, catalog: &Catalog, caller: &Caller) -> Vec<Entry> {
    let models = catalog.models().map(|model| describe(gateway, catalog, caller, model));
    models.filter(|entry| caller.may_use(&[&entry.name]).is_ok()).collect()
}

pub async fn find(gateway: &Gateway, caller: &Caller, name: &str) -> Result<Entry, ApiError> {
    let model = gateway.dispatcher.resolve(caller, name).await?;
    Ok(describe(gateway, &gateway.dispatcher.catalog(), caller, &model))
}

fn describe(gateway: &Gateway, catalog: &Catalog, caller: &Caller, model: &Model) -> Entry {
    Entry {
        name: model.name.clone(),
        provider: model.provider.clone(),
        kind: if model.image { Kind::Image } else { Kind::Text },
        efforts: model.efforts.clone(),
        capabilities: Capabilities { draws: model.image, ..model.capabilities },
        obstacle: gateway.dispatcher.obstacle(catalog, model, caller),
    }
}
