//! `GET /v1/admin/prices`: the rate card, applied to the text models that are served now.

use std::sync::Arc;

use axum::{Extension, Json, extract::State};
use capitoline_config::Rate;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{dispatch::Context, gateway::Gateway};

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(inline)]
pub struct Listing {
    pub models: Vec<Priced>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Priced {
    pub model: String,
    pub provider: String,
    #[schemars(with = "Option<std::collections::BTreeMap<String, f64>>")]
    pub rate: Option<Rate>,
    /// It can answer now.
    pub available: bool,
}

pub async fn list(State(gateway): State<Arc<Gateway>>, Extension(context): Extension<Context>) -> Json<Listing> {
    let catalog = gateway.dispatcher.listed().await;
    let models = catalog.models().filter(|model| !model.image).map(|model| Priced {
        model: model.name.clone(),
        provider: model.provider.clone(),
        rate: gateway.config.prices.rate(&model.vendor_id),
        available: gateway.dispatcher.obstacle(&catalog, model, &context.caller).is_none(),
    });
    Json(Listing { models: models.collect() })
}
