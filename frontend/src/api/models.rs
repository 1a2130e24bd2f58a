//! `GET /v1/models`: what this caller can use now. OpenAI's and Anthropic's clients both ask here, so the reply has
//! the fields that each requires.

use std::{num::NonZeroUsize, sync::Arc};

use axum::{
    Extension, Json,
    extract::{RawQuery, State},
};
use capitoline_proto::{Capabilities, Effort};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::params::{Named, Params};
use crate::{
    dispatch::Context,
    error::ApiError,
    gateway::Gateway,
    roster::{self, Entry},
};

/// The stage of every model that is listed.
const ACTIVE: &str = "active";

#[derive(Serialize, JsonSchema)]
pub struct ModelList {
    object: &'static str,
    data: Vec<Model>,
    has_more: bool,
    first_id: Option<String>,
    last_id: Option<String>,
}

/// With none of these, the list is whole.
#[derive(Deserialize, JsonSchema)]
pub struct Paging {
    limit: Option<NonZeroUsize>,
    /// OpenAI's name for `after_id`.
    after: Option<String>,
    after_id: Option<String>,
    before_id: Option<String>,
    /// By id, since every model has the same date.
    order: Option<Order>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum Order {
    Asc,
    Desc,
}

impl Paging {
    fn page(self, mut data: Vec<Model>) -> Result<ModelList, ApiError> {
        match self.order {
            Some(Order::Asc) => data.sort_by(|a, b| a.id.cmp(&b.id)),
            Some(Order::Desc) => data.sort_by(|a, b| b.id.cmp(&a.id)),
            None => {}
        }
        let place = |data: &[Model], id: &str, param| {
            let gone = || ApiError::field(param, "that model is not in the list now; start from the first page");
            data.iter().position(|model| model.id == id).ok_or_else(gone)
        };
        for (id, param) in [(&self.after, "after"), (&self.after_id, "after_id")] {
            if let Some(id) = id {
                data.drain(..=place(&data, id, param)?);
            }
        }
        if let Some(id) = &self.before_id {
            data.truncate(place(&data, id, "before_id")?);
        }
        let surplus = self.limit.map_or(0, |limit| data.len().saturating_sub(limit.get()));
        if self.before_id.is_some() {
            data.drain(..surplus);
        } else {
            data.truncate(data.len() - surplus);
        }
        let [first_id, last_id] = [data.first(), data.last()].map(|model| model.map(|model| model.id.clone()));
        Ok(ModelList { object: "list", data, has_more: surplus > 0, first_id, last_id })
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Model {
    id: String,
    object: &'static str,
    #[serde(rename = "type")]
    kind: &'static str,
    display_name: String,
    /// This and `created_at` are the epoch, since no CLI says when a model was made.
    created: i64,
    created_at: &'static str,
    /// Always `active`.
    lifecycle: &'static str,
    owned_by: String,
    capitoline: Abilities,
}

#[derive(Serialize, JsonSchema)]
struct Abilities {
    kind: roster::Kind,
    #[schemars(with = "Vec<String>")]
    efforts: Vec<Effort>,
    #[schemars(with = "serde_json::Map<String, serde_json::Value>")]
    capabilities: Capabilities,
}

pub async fn list(
    State(gateway): State<Arc<Gateway>>,
    Extension(context): Extension<Context>,
    Params(paging): Params<Paging>,
    RawQuery(query): RawQuery,
) -> Result<Json<ModelList>, ApiError> {
    let catalog = gateway.dispatcher.listed().await;
    let usable = roster::of(&gateway, &catalog, &context.caller).into_iter().flat_map(describe);
    paging.page(if wants_active(&query.unwrap_or_default()) { usable.collect() } else { Vec::new() }).map(Json)
}

/// Anthropic's clients filter by `lifecycle`, once for each stage that they want.
fn wants_active(query: &str) -> bool {
    let pairs = url::form_urlencoded::parse(query.as_bytes());
    let stages: Vec<_> = pairs.filter(|(name, _)| name.trim_end_matches("[]") == "lifecycle").collect();
    stages.is_empty() || stages.iter().any(|(_, stage)| stage == ACTIVE)
}

pub async fn one(
    State(gateway): State<Arc<Gateway>>,
    Extension(context): Extension<Context>,
    Named(name): Named,
) -> Result<Json<Model>, ApiError> {
    describe(roster::find(&gateway, &context.caller, &name).await?).map(Json)
}

fn describe(entry: Entry) -> Result<Model, ApiError> {
    entry.obstacle.map_or(Ok(()), Err)?;
    let capitoline = Abilities { kind: entry.kind, efforts: entry.efforts, capabilities: entry.capabilities };
    Ok(Model {
        display_name: entry.name.clone(),
        id: entry.name,
        object: "model",
        kind: "model",
        created: 0,
        created_at: "1970-01-01T00:00:00Z",
        lifecycle: ACTIVE,
        owned_by: entry.provider,
        capitoline,
    })
}
