//! Each provider's state, quota and load.

use std::sync::Arc;

use askama::Template;
use axum::{Extension, extract::State};

use super::{page::Page, show};
use crate::{
    api::health::{self, Provider, Window},
    dispatch::Context,
    gateway::Gateway,
    roster::{self, Entry, Kind},
};

#[derive(Template)]
#[template(path = "overview.html")]
struct Overview {
    /// None while the runner is down.
    providers: Option<Vec<Provider>>,
    writable: bool,
    roster: Vec<Entry>,
}

pub async fn show(State(gateway): State<Arc<Gateway>>, Extension(context): Extension<Context>) -> Page {
    let catalog = gateway.dispatcher.catalog();
    let providers = catalog.statuses.as_ref().map(|all| all.iter().map(|it| health::provider(&gateway, it)).collect());
    let writable = gateway.usage.is_writable() && gateway.records.is_writable();
    Page::new("Overview", &Overview { providers, writable, roster: roster::of(&gateway, &catalog, &context.caller) })
}

impl Overview {
    fn councils(&self) -> Vec<&Entry> {
        self.roster.iter().filter(|entry| entry.kind == Kind::Council).collect()
    }

    fn models_ready(&self, provider: &Provider) -> usize {
        self.roster.iter().filter(|entry| entry.provider == provider.id && entry.obstacle.is_none()).count()
    }

    fn tone(provider: &Provider) -> &'static str {
        match provider.state.as_str() {
            "ok" => "good",
            "starting" | "missing" => "plain",
            "paused" | "signed_out" => "warn",
            _ => "bad",
        }
    }

    fn pressure(window: &Window) -> &'static str {
        match window.used {
            0.95.. => "bad",
            0.75.. => "warn",
            _ => "good",
        }
    }
}
