//! `GET /health`. It runs no CLI.

use std::sync::{Arc, atomic::Ordering};

use axum::{Extension, Json, extract::State, http::StatusCode};
use capitoline_proto::ProviderStatus;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{dispatch::Context, gateway::Gateway, jobs::Volume, roster, store::pauses::Pause, time};

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Health {
    pub ok: bool,
    pub auth: String,
    pub runner: bool,
    pub websocket: bool,
    pub storage: Storage,
    pub boot: Boot,
    /// This and `models` are for a caller with a credential.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub providers: Option<Vec<Provider>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub models: Option<Vec<String>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Storage {
    pub durable: bool,
    pub writable: bool,
    pub volume: Volume,
    /// This and `stored_jobs` are for an admin.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dir: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stored_jobs: Option<i64>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Boot {
    /// This instance holds the writer lock, and so recovers the jobs of dead ones.
    pub writer: bool,
    pub instance: String,
    pub interrupted: u32,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Provider {
    pub id: String,
    pub state: String,
    pub detail: String,
    pub version: Option<String>,
    pub active: usize,
    pub waiting: usize,
    /// Processes that are started and wait for a call.
    pub spares: usize,
    #[schemars(with = "Option<String>")]
    pub paused_until: Option<Timestamp>,
    /// Of the whole provider, and of single models.
    pub pauses: Vec<Pause>,
    pub windows: Vec<Window>,
    pub catalog: Discovery,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Discovery {
    pub discovered: Vec<String>,
    pub retired: Vec<String>,
    #[schemars(with = "Option<String>")]
    pub checked_at: Option<Timestamp>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Window {
    pub name: String,
    /// From 0 to 1.
    pub used: f64,
    #[schemars(with = "Option<String>")]
    pub resets_at: Option<Timestamp>,
}

pub async fn report(
    State(gateway): State<Arc<Gateway>>,
    context: Option<Extension<Context>>,
) -> (StatusCode, Json<Health>) {
    let catalog = gateway.dispatcher.catalog();
    let (runner, writable) = (catalog.statuses.is_some(), gateway.usage.is_writable() && gateway.records.is_writable());
    let caller = context.as_ref().map(|context| &context.caller);
    let (jobs, admin) = (&gateway.jobs, caller.is_some_and(|caller| caller.admin));
    let health = Health {
        ok: runner && writable,
        auth: if gateway.auth.open { "open" } else { "bearer" }.into(),
        runner,
        websocket: true,
        storage: Storage {
            durable: jobs.presence.durable,
            writable,
            volume: jobs.volume,
            dir: admin.then(|| jobs.presence.dir.display().to_string()),
            stored_jobs: if admin { jobs.count().await.ok() } else { None },
        },
        boot: Boot {
            writer: jobs.presence.is_writer(),
            instance: format!("{:013x}", jobs.presence.instance),
            interrupted: jobs.interrupted.load(Ordering::Relaxed),
        },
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
        spares: status.spares,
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
