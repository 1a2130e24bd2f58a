//! Where every dialect's request becomes a plan, and the plan an answer.

use std::sync::Arc;

use capitoline_config::Config;

use crate::{
    ask::{Ask, Completion, Sink},
    auth::Auth,
    deliberate::Council,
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
    #[allow(dead_code)]
    pub records: Db,
}

/// A request that has passed every check that costs nothing.
pub struct Plan {
    gateway: Arc<Gateway>,
    way: Way,
}

enum Way {
    Direct(Context, Route),
    Council(Box<Council>),
}

impl Gateway {
    pub async fn plan(self: &Arc<Self>, context: Context, ask: Ask) -> Result<Plan, ApiError> {
        let way = if let Some(settings) = self.config.enabled_council(&ask.model) {
            context.caller.may_use(&[&ask.model])?;
            Way::Council(Box::new(Council::convene(&self.dispatcher, settings, context, ask).await?))
        } else {
            let model = self.dispatcher.resolve(&context.caller, &ask.model).await?;
            Way::Direct(context, Route::negotiate(model, ask)?)
        };
        Ok(Plan { gateway: self.clone(), way })
    }
}

impl Plan {
    pub fn ignored(&self) -> &[String] {
        match &self.way {
            Way::Direct(_, route) => &route.ignored,
            Way::Council(council) => &council.ignored,
        }
    }

    /// Dropping the future stops every call that it has started.
    pub async fn run(self, sink: Sink<'_>) -> Result<Completion, ApiError> {
        match self.way {
            Way::Direct(context, route) => self.gateway.dispatcher.call(&context, &route, sink).await,
            // Boxed, so that a direct call does not carry a council's state.
            Way::Council(council) => Box::pin(council.run(&self.gateway.dispatcher, sink)).await,
        }
    }
}
