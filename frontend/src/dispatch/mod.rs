//! The one way to a model: resolve its name, queue, call the runner, retry, and record what was used.

mod attempt;
mod catalog;
mod failure;
mod model;
mod negotiate;
mod pattern;
mod queue;
mod retry;
mod runner;

use std::{collections::HashMap, sync::Arc, time::Duration};

use capitoline_config::{Config, Layout};
use tokio::time::Instant;

use attempt::Attempt;
pub use catalog::Catalog;
pub use model::Model;
pub use negotiate::Route;
pub use queue::Load;
use queue::Queue;
use runner::Runner;

use crate::{
    ask::{Completion, Sink},
    auth::Caller,
    error::{ApiError, Code},
    store::Db,
};

/// On whose behalf a call is made, and how long it may wait.
#[derive(Clone)]
pub struct Context {
    pub request_id: String,
    pub caller: Arc<Caller>,
    pub deliberation_id: Option<String>,
    /// For a slot. With none, `limits.queue_wait_s`.
    pub queue_wait: Option<Duration>,
}

impl Context {
    pub fn new(request_id: String, caller: Arc<Caller>) -> Self {
        Self { request_id, caller, deliberation_id: None, queue_wait: None }
    }
}

pub struct Dispatcher {
    config: Arc<Config>,
    runner: Runner,
    queues: HashMap<String, Queue>,
    db: Db,
}

impl Dispatcher {
    pub fn start(config: Arc<Config>, layout: &Layout, db: Db) -> Self {
        let queues = config.enabled_providers().map(|(id, provider)| {
            (id.clone(), Queue::new(provider.concurrency.get().into(), config.limits.waiting_calls))
        });
        Self { queues: queues.collect(), runner: Runner::follow(layout.runner_socket(), config.clone()), config, db }
    }

    /// What is known now, without waiting.
    pub fn catalog(&self) -> Arc<Catalog> {
        self.runner.catalog()
    }

    /// The catalog, once the providers that `matter` have started, or have had a fair time to.
    pub async fn settled(&self, matters: impl Fn(&str) -> bool) -> Arc<Catalog> {
        self.runner.settled(matters).await
    }

    pub fn load(&self, provider: &str) -> Load {
        self.queues.get(provider).map(Queue::load).unwrap_or_default()
    }

    pub async fn resolve(&self, caller: &Caller, name: &str) -> Result<Arc<Model>, ApiError> {
        let catalog = self.settled(|provider| name.starts_with(provider)).await;
        let model = catalog.find(name)?;
        catalog.admit(&model, caller)?;
        Ok(model)
    }

    /// Why this caller cannot use the model now, if there is a reason.
    pub fn obstacle(&self, catalog: &Catalog, model: &Model, caller: &Caller) -> Option<ApiError> {
        catalog.admit(model, caller).and_then(|()| catalog.serving(model)).err()
    }

    pub async fn call(&self, context: &Context, route: &Route, sink: Sink<'_>) -> Result<Completion, ApiError> {
        let model = &route.model;
        let (Some(queue), Some(settings)) =
            (self.queues.get(&model.provider), self.config.providers.get(&model.provider))
        else {
            return Err(Code::ModelUnavailable.because(format!("{} is not enabled", model.provider)));
        };
        let patience = context.queue_wait.unwrap_or(self.config.limits.queue_wait_s.get());
        let _slot =
            queue.enter(&context.caller.project, patience).await.map_err(|refusal| refusal.explain(&model.provider))?;
        let deadline = Instant::now() + settings.timeout_s.get();
        let mut retries = retry::Retries::new(&self.config.dispatch);
        loop {
            self.catalog().admit(model, &context.caller)?;
            let mut attempt = Attempt::new(context, route, &self.db);
            let failure = match attempt.run(&self.runner, deadline, sink).await {
                Ok(answer) => return Ok(route.completion(answer)),
                Err(failure) => failure,
            };
            let error = failure::explain(&failure, model);
            let delivered = attempt.fail(&error);
            match retries.after(&failure, fastrand::f64()) {
                Some(pause) if !delivered && Instant::now() + pause < deadline => tokio::time::sleep(pause).await,
                _ => return Err(error),
            }
        }
    }
}
