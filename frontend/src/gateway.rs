//! Where every dialect's request becomes a plan, and the plan an answer.

use std::sync::Arc;

use capitoline_config::Config;

use crate::{
    ask::{Ask, Completion, Sink},
    auth::Auth,
    dispatch::{Context, Dispatcher, Route},
    error::ApiError,
    notify::Notifier,
    store::Db,
};

pub struct Gateway {
    pub config: Arc<Config>,
    pub auth: Auth,
    pub dispatcher: Dispatcher,
    pub notifier: Option<Notifier>,
    pub usage: Db,
}

/// A request that has passed every check that costs nothing.
pub struct Plan {
    gateway: Arc<Gateway>,
    context: Context,
    route: Route,
}

impl Gateway {
    pub async fn plan(self: &Arc<Self>, context: Context, ask: Ask) -> Result<Plan, ApiError> {
        let model = self.dispatcher.resolve(&context.caller, &ask.model).await?;
        Ok(Plan { gateway: self.clone(), context, route: Route::negotiate(model, ask)? })
    }
}

impl Plan {
    pub fn ignored(&self) -> &[String] {
        &self.route.ignored
    }

    /// Dropping the future stops every call that it has started.
    pub async fn run(self, sink: Sink<'_>) -> Result<Completion, ApiError> {
        self.gateway.dispatcher.call(&self.context, &self.route, sink).await
    }
}
