//! The one way to a model: resolve its name, queue, call the runner, retry, and record what was used.

mod allowance;
mod attempt;
mod bill;
mod catalog;
mod context;
mod failure;
mod ledger;
mod metrics;
mod model;
mod negotiate;
mod pattern;
mod pauses;
mod queue;
mod retry;
mod runner;

use std::{collections::HashMap, sync::Arc, time::Duration};

use capitoline_config::{Config, is_model_of};
use capitoline_host::link::Dialer;
use capitoline_proto::{Failure, ProviderStatus, Window};
use tokio::time::Instant;

use attempt::Attempt;
pub use bill::{Bill, Spent};
pub use catalog::Catalog;
pub use context::Context;
use failure::Setback;
use ledger::Ledger;
pub use model::Model;
pub use negotiate::Route;
pub use pauses::Pauses;
pub use queue::{Load, Queue};
use runner::Runner;

use crate::{
    ask::{Completion, Sink},
    auth::Caller,
    error::{ApiError, Code},
    store::Db,
};

const LISTING_WAIT: Duration = Duration::from_secs(5);

pub struct Dispatcher {
    config: Arc<Config>,
    runner: Runner,
    queues: HashMap<String, Queue>,
    ledger: Ledger,
    pub pauses: Pauses,
}

impl Dispatcher {
    pub async fn start(config: Arc<Config>, runner: Dialer, db: &Db) -> Result<Self, ApiError> {
        let queues = config.enabled_providers().map(|(id, provider)| {
            (id.clone(), Queue::new(provider.concurrency.get().into(), config.limits.waiting_calls))
        });
        Ok(Self {
            queues: queues.collect(),
            runner: Runner::follow(runner, config.clone()),
            ledger: Ledger::load(config.clone(), db.clone()).await?,
            pauses: Pauses::load(config.dispatch.clone(), db.clone()).await?,
            config,
        })
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    /// What is known now, without waiting.
    pub fn catalog(&self) -> Arc<Catalog> {
        self.runner.catalog()
    }

    /// The catalog, once the providers that `matter` have started, or have had a fair time to.
    pub async fn settled(&self, matters: impl Fn(&str) -> bool) -> Arc<Catalog> {
        self.runner.settled(matters).await
    }

    /// Waits until the runner answers, however long that takes.
    pub async fn connected(&self) {
        self.runner.connected().await;
    }

    /// The catalog, for showing. It waits only in the first seconds, so that one slow CLI does not hold up a listing.
    pub async fn listed(&self) -> Arc<Catalog> {
        _ = tokio::time::timeout_at(self.runner.followed_since + LISTING_WAIT, self.settled(|_| true)).await;
        self.catalog()
    }

    /// Has the runner check every provider now.
    pub async fn recheck(&self) -> Result<Catalog, ApiError> {
        let statuses = self.runner.check().await.map_err(|_| failure::runner_down())?;
        Ok(Catalog::new(&self.config, Some(statuses)))
    }

    /// Those that the vendor reports, and those that are counted here.
    pub fn windows(&self, status: &ProviderStatus) -> Vec<Window> {
        let counted = self.ledger.allowances(&status.id).into_iter().filter(|_| status.listed_at.is_some());
        status.windows.iter().cloned().chain(counted).collect()
    }

    /// In Prometheus's text format.
    pub fn metrics(&self) -> String {
        let catalog = self.catalog();
        let providers =
            catalog.statuses.iter().flatten().map(|status| (status, self.load(&status.id), self.windows(status)));
        self.ledger.metrics.render(providers)
    }

    pub fn load(&self, provider: &str) -> Load {
        self.queues.get(provider).map(Queue::load).unwrap_or_default()
    }

    pub async fn resolve(&self, caller: &Caller, name: &str) -> Result<Arc<Model>, ApiError> {
        let catalog = self.settled(|provider| is_model_of(name, provider)).await;
        let model = catalog.find(name)?;
        caller.may_use(&[name, &model.name])?;
        catalog.admit(&model, caller)?;
        Ok(model)
    }

    /// Why a call for this caller would fail at once, if it would. The models that its key allows are another matter.
    pub fn obstacle(&self, catalog: &Catalog, model: &Model, caller: &Caller) -> Option<ApiError> {
        catalog.admit(model, caller).and_then(|()| catalog.serving(model)).and_then(|()| self.pauses.admit(model)).err()
    }

    pub async fn call(&self, context: &Context, route: &Route, sink: Sink<'_>) -> Result<Completion, ApiError> {
        let model = &route.model;
        let (Some(queue), Some(settings)) =
            (self.queues.get(&model.provider), self.config.providers.get(&model.provider))
        else {
            return Err(Code::ModelUnavailable.because(format!("{} is not enabled", model.provider)));
        };
        self.pauses.admit(model)?;
        let patience = context.queue_wait.unwrap_or(self.config.limits.queue_wait_s.get());
        let _slot =
            queue.enter(&context.caller.project, patience).await.map_err(|refusal| refusal.explain(&model.provider))?;
        let deadline = Instant::now() + context.timeout.unwrap_or(settings.timeout_s.get());
        let mut retries = retry::Retries::new(&self.config.dispatch);
        let mut last_error = None;
        loop {
            self.catalog().admit(model, &context.caller)?;
            // Another call may have spent the quota while this one waited.
            self.pauses.admit(model)?;
            context.caller.spend_call().map_err(|limit| last_error.unwrap_or(limit))?;
            let mut attempt = Attempt::new(context, route, &self.ledger);
            let failure = match attempt.run(&self.runner, deadline, sink).await {
                Ok(answer) => {
                    self.pauses.succeeded(model);
                    return Ok(route.completion(answer));
                }
                Err(failure) => failure,
            };
            let error = match failure {
                Setback::Provider(Failure::Quota { scope, resets_at }) => {
                    self.pauses.quota_spent(model, scope, resets_at)
                }
                _ => failure::explain(&failure, model),
            };
            if !failure.may_have_reached_the_vendor() {
                context.caller.refund_call();
            }
            let delivered = attempt.fail(&error);
            match retries.after(&failure, fastrand::f64()) {
                Some(pause) if !delivered && Instant::now() + pause < deadline => tokio::time::sleep(pause).await,
                _ => return Err(error),
            }
            last_error = Some(error);
        }
    }
}
