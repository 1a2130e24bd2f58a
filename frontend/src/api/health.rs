//! `GET /health`. It runs no CLI and waits for nothing.

use std::sync::Arc;

use axum::{Extension, Json, extract::State, http::StatusCode};
use capitoline_proto::ProviderStatus;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{dispatch::Context, gateway::Gateway, time};

#[derive(Serialize, Deserialize)]
pub struct Health {
    pub ok: bool,
    pub auth: String,
    pub runner: bool,
    pub storage: Storage,
    /// This and `models` are for a caller with a credential.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub providers: Option<Vec<Provider>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub models: Option<Vec<String>>,
}

#[derive(Serialize, Deserialize)]
pub struct Storage {
    pub writable: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Provider {
    pub id: String,
    pub state: String,
    pub detail: String,
    pub version: Option<String>,
    pub active: usize,
    pub waiting: usize,
    pub windows: Vec<Window>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Window {
    pub name: String,
    /// From 0 to 1.
    pub used: f64,
    pub resets_at: Option<Timestamp>,
}

pub async fn report(
    State(gateway): State<Arc<Gateway>>,
    context: Option<Extension<Context>>,
) -> (StatusCode, Json<Health>) {
    let (dispatcher, catalog) = (&gateway.dispatcher, gateway.dispatcher.catalog());
    let (runner, writable) = (catalog.statuses.is_some(), gateway.usage.is_writable());
    let caller = context.as_ref().map(|context| &context.caller);
    let health = Health {
        ok: runner && writable,
        auth: if gateway.auth.open { "open" } else { "bearer" }.into(),
        runner,
        storage: Storage { writable },
        providers: caller.map(|_| catalog.statuses.iter().flatten().map(|status| provider(&gateway, status)).collect()),
        models: caller.map(|caller| {
            let usable = catalog.models().filter(|model| dispatcher.obstacle(&catalog, model, caller).is_none());
            usable.map(|model| model.name.clone()).collect()
        }),
    };
    (if health.ok { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE }, Json(health))
}

fn provider(gateway: &Gateway, status: &ProviderStatus) -> Provider {
    let load = gateway.dispatcher.load(&status.id);
    let windows = status.windows.iter().map(|window| Window {
        name: window.name.clone(),
        used: window.used,
        resets_at: window.resets_at.map(time::from_seconds),
    });
    Provider {
        id: status.id.clone(),
        state: status.state.to_string(),
        detail: status.detail.clone(),
        version: status.version.clone(),
        active: load.active,
        waiting: load.waiting,
        windows: windows.collect(),
    }
}
