//! Where every dialect's request becomes a plan, and the plan an answer.

use std::sync::Arc;

use capitoline_config::Config;

use crate::{
    ask::{Ask, Audience, Completion},
    auth::Auth,
    deliberate::{Chores, Council},
    dispatch::{Context, Dispatcher, Route},
    error::ApiError,
    jobs::{Jobs, Keeping},
    notify::Notifier,
    store::Db,
};

pub struct Gateway {
    pub config: Arc<Config>,
    pub auth: Arc<Auth>,
    pub dispatcher: Arc<Dispatcher>,
    pub jobs: Arc<Jobs>,
    pub notifier: Option<Notifier>,
    pub usage: Db,
    pub records: Db,
}

/// A request that has passed every check that costs nothing.
pub struct Plan {
    gateway: Arc<Gateway>,
    way: Way,
}

enum Way {
    Direct(Context, Box<Route>),
    Council(Box<Council>),
    StoredCouncil(Box<Keeping>),
}

impl Gateway {
    pub async fn plan(self: &Arc<Self>, context: Context, ask: Ask) -> Result<Plan, ApiError> {
        self.plan_with(context, ask, Chores::Possible).await
    }

    pub async fn plan_with(self: &Arc<Self>, context: Context, mut ask: Ask, chores: Chores) -> Result<Plan, ApiError> {
        let way = if let Some(settings) = self.config.enabled_council(&ask.model) {
            context.caller.may_use(&[&ask.model])?;
            let council = Council::convene(&self.dispatcher, settings, context, ask, chores).await?;
            if council.ask().store {
                Way::StoredCouncil(Box::new(Keeping::new(&self.jobs, council)?))
            } else {
                Way::Council(Box::new(council))
            }
        } else {
            ask.ignored.extend(ask.store.then(|| "store".into()));
            let model = self.dispatcher.resolve(&context.caller, &ask.model).await?;
            Way::Direct(context, Box::new(Route::negotiate(model, ask)?))
        };
        Ok(Plan { gateway: self.clone(), way })
    }
}

impl Plan {
    pub fn ignored(&self) -> &[String] {
        match &self.way {
            Way::Direct(_, route) => &route.ignored,
            Way::Council(council) => &council.ignored,
            Way::StoredCouncil(council) => council.ignored(),
        }
    }

    /// Dropping the future stops every call that it has started.
    pub async fn run(self, audience: impl Into<Audience<'_>>) -> Result<Completion, ApiError> {
        let audience = audience.into();
        match self.way {
            Way::Direct(context, route) => self.gateway.dispatcher.call(&context, &route, audience.words).await,
            // Boxed, so that a direct call does not carry a council's state.
            Way::Council(council) => Box::pin(council.run(&self.gateway.dispatcher, audience, None)).await,
            Way::StoredCouncil(council) => Box::pin(council.run(&self.gateway.jobs, audience)).await,
        }
    }
}
