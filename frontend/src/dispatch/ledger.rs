//! Where each attempt is priced, counted, logged and stored.

use std::{collections::HashMap, sync::Arc};

use capitoline_config::Config;
use capitoline_host::now_ms;
use capitoline_proto::Window;
use parking_lot::Mutex;

use super::{Bill, Model, allowance, metrics::Metrics};
use crate::{
    error::ApiError,
    store::{Db, usage},
    time::DAY_MS,
};

/// How far back a model's calls are read to place its allowance's windows.
const ALLOWANCE_HISTORY_MS: i64 = 90 * DAY_MS;

/// Some CLIs report tokens only at the end. A call that ends so with no count has an unknown cost, not none.
const MAY_HAVE_COST: [&str; 5] = ["ok", "cancelled", "timeout", "bad_output", "cli_crashed"];

pub struct Ledger {
    config: Arc<Config>,
    db: Db,
    pub metrics: Metrics,
    /// When each model that has an allowance was called, by its name.
    counted: Mutex<HashMap<String, Vec<i64>>>,
}

impl Ledger {
    pub async fn load(config: Arc<Config>, db: Db) -> Result<Self, ApiError> {
        let models = config.enabled_providers().flat_map(|(_, provider)| &provider.models);
        let names: Vec<String> =
            models.filter(|(_, model)| !model.allowance.is_empty()).map(|(name, _)| name.clone()).collect();
        let counted = db.read(|db| {
            let calls =
                |name: String| usage::successes(db, &name, now_ms() - ALLOWANCE_HISTORY_MS).map(|calls| (name, calls));
            names.into_iter().map(calls).collect()
        });
        Ok(Self { counted: Mutex::new(counted.await?), config, db, metrics: Metrics::default() })
    }

    pub fn record(&self, mut row: usage::Row, model: &Model, bill: Option<&Bill>) {
        if let Some(calls) = self.counted.lock().get_mut(&row.model).filter(|_| row.outcome == "ok") {
            calls.insert(calls.partition_point(|&at| at <= row.at_ms), row.at_ms);
        }
        self.metrics.observe(&row);
        let (config, vendor_id, image) = (self.config.clone(), model.vendor_id.clone(), model.image);
        let price = move |row: &usage::Row| {
            let rate = row.cli_model_id.iter().chain([&vendor_id]).find_map(|id| config.prices.rate(id));
            // The tokens of an image call are its agent's, and say nothing of the image's price.
            let uncounted = row.tokens.total() == 0 && MAY_HAVE_COST.contains(&row.outcome);
            rate.filter(|_| !image && !uncounted).map(|rate| rate.usd(row.tokens))
        };
        bill.into_iter().for_each(|bill| bill.add(row.tokens, price(&row)));
        // The rest is the database thread's to do, off the caller's path.
        self.db.note(move |db| {
            row.usd = price(&row);
            let usage::Row {
                request_id, caller, project, provider, model, outcome, duration_ms, deliberation_id, ..
            } = &row;
            tracing::info!(
                request_id,
                caller,
                project,
                provider,
                model,
                outcome,
                duration_ms,
                deliberation_id,
                "{caller} called {model}: {outcome}"
            );
            usage::insert(db, &row)
        });
    }

    pub fn allowances(&self, provider: &str) -> Vec<Window> {
        let (counted, models) =
            (self.counted.lock(), self.config.providers.get(provider).map(|provider| &provider.models));
        let windows = models.into_iter().flatten().flat_map(|(model, settings)| {
            let calls = counted.get(model).map(Vec::as_slice).unwrap_or_default();
            settings.allowance.iter().map(move |(name, &allowance)| allowance::window(name, allowance, calls, now_ms()))
        });
        windows.collect()
    }
}
