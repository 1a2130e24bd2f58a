//! `GET /health`. It runs no CLI and waits for nothing.

use std::sync::Arc;

use axum::{Extension, Json, extract::State, http::StatusCode};
use capitoline_proto::ProviderStatus;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{dispatch::Context, gateway::Gateway, roster, store::pauses::Pause, time};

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
    pub paused_until: Option<Timestamp>,
    /// Of the whole provider, and of single models.
    pub pauses: Vec<Pause>,
    pub windows: Vec<Window>,
    pub catalog: Discovery,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Discovery {
    pub discovered: Vec<String>,
    pub retired: Vec<String>,
    pub checked_at: Option<Timestamp>,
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
    let catalog = gateway.dispatcher.catalog();
    let (runner, writable) = (catalog.statuses.is_some(), gateway.usage.is_writable());
    let caller = context.as_ref().map(|context| &context.caller);
    let health = Health {
        ok: runner && writable,
        auth: if gateway.auth.open { "open" } else { "bearer" }.into(),
        runner,
        storage: Storage { writable },
        providers: caller.map(|_| catalog.statuses.iter().flatten().map(|status| provider(&gateway, status)).collect()),
        models: caller.map(|caller| {
            roster::of(&gateway, &catalog, caller)
                .into_iter()
                .filter(|entry| entry.obstacle.is_none())
                .map(|entry| entry.name)
                .collect()
        }),
    };
    (if health.ok { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE }, Json(health))
}

pub fn provider(gateway: &Gateway, status: &ProviderStatus) -> Provider {
    let load = gateway.dispatcher.load(&status.id);
    let windows = gateway.dispatcher.windows(status).into_iter().map(|window| Window {
        name: window.name,
        used: window.used,
        resets_at: window.resets_at.map(time::from_seconds),
    });
    let pauses: Vec<Pause> =
        gateway.dispatcher.pauses.standing().into_iter().filter(|pause| pause.provider == status.id).collect();
    let whole = pauses.iter().find(|pause| pause.model.is_none());
    Provider {
        id: status.id.clone(),
        state: if whole.is_some() && status.state == capitoline_proto::State::Ok {
            "paused".into()
        } else {
            status.state.to_string()
        },
        detail: status.detail.clone(),
        version: status.version.clone(),
        active: load.active,
        waiting: load.waiting,
        paused_until: whole.and_then(|pause| pause.until),
        pauses,
        windows: windows.collect(),
        catalog: Discovery {
            discovered: status.models.iter().map(|model| model.id.clone()).collect(),
            retired: status.retired.clone(),
            checked_at: status.listed_at.map(time::from_seconds),
        },
    }
}
