//! Spare processes: started and confined ahead of time, each to serve one call.

use std::{
    collections::VecDeque,
    sync::{Arc, Weak},
};

use capitoline_proto::{Call, Failure};
use futures_util::FutureExt;
use parking_lot::Mutex;
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;

use crate::{
    conversation::Conversation,
    providers::{Binding, Dialect, Site},
    renewal::Renewal,
    sandbox::Sandbox,
};

/// All that it takes to start a process.
pub struct Recipe {
    pub sandbox: Sandbox,
    pub site: Site,
    pub dialect: Arc<dyn Dialect>,
}

impl Recipe {
    pub async fn start(&self, binding: &Binding) -> Result<Conversation, Failure> {
        Conversation::start(&self.sandbox, &self.site, &*self.dialect, binding).await
    }
}

pub struct Pool {
    recipe: Arc<Recipe>,
    renewal: Renewal,
    stock: Mutex<Stock>,
}

#[derive(Default)]
struct Stock {
    /// Oldest first, and all of the latest call's binding.
    spares: VecDeque<Spare>,
    binding: Binding,
    last_used: Option<Instant>,
    /// Calls still waiting for their first token. Starting a process now would take their processor.
    urgent: usize,
}

enum Spare {
    Starting(AbortOnDropHandle<Result<Conversation, Failure>>),
    Ready(Box<Conversation>),
}

/// Holds off refilling until it is dropped.
pub struct Urgent(Weak<Pool>);

impl Pool {
    pub fn new(recipe: Recipe, renewal: Renewal) -> Self {
        Self { recipe: Arc::new(recipe), renewal, stock: Mutex::default() }
    }

    pub fn admit(&self, call: &Call) -> Result<(), Failure> {
        self.recipe.dialect.admit(call)
    }

    pub fn urgent(self: &Arc<Self>) -> Urgent {
        self.stock.lock().urgent += 1;
        Urgent(Arc::downgrade(self))
    }

    /// A spare for this call, if there is one. One that is still starting is ahead of a cold start, so it will do.
    pub async fn take(&self, call: &Call) -> Option<Conversation> {
        let binding = self.recipe.dialect.binding(call);
        let spare = {
            let mut stock = self.stock.lock();
            stock.last_used = Some(Instant::now());
            if stock.binding != binding {
                stock.spares.clear();
                stock.binding = binding;
            }
            stock.prune();
            stock.spares.pop_front()?
        };
        match spare {
            Spare::Starting(task) => task.await.ok()?.ok(),
            Spare::Ready(conversation) => Some(*conversation),
        }
    }

    pub async fn cold(&self, call: &Call) -> Result<Conversation, Failure> {
        self.recipe.start(&self.recipe.dialect.binding(call)).await
    }

    /// Whether the login has been renewed since a call began whose token was refused.
    pub async fn renew(&self, since: Instant) -> bool {
        let Recipe { sandbox, site, dialect } = &*self.recipe;
        let renewed = self.renewal.renew(sandbox, site, &**dialect, since).await;
        // The spares began with the token that was refused.
        self.drain();
        renewed
    }

    /// Lets go of every spare, such as when they hold a login that has changed.
    pub fn drain(&self) {
        self.stock.lock().spares.clear();
    }

    /// Brings the spares to the number wanted now, unless a call is about to answer. Gives those that are ready.
    pub fn tend(&self) -> usize {
        let mut stock = self.stock.lock();
        if stock.urgent == 0 {
            self.refill(&mut stock);
        }
        stock.spares.iter().filter(|spare| matches!(spare, Spare::Ready(_))).count()
    }

    fn refill(&self, stock: &mut Stock) {
        let settings = &self.recipe.site.settings;
        let lately = |span: capitoline_config::Seconds| stock.last_used.is_some_and(|used| used.elapsed() < span.get());
        let wanted = if settings.spares_for_s.is_none_or(lately) { settings.spares.into() } else { 0 };
        stock.prune();
        let binding = &stock.binding;
        stock.spares.resize_with(wanted, || {
            let (recipe, binding) = (self.recipe.clone(), binding.clone());
            Spare::Starting(AbortOnDropHandle::new(tokio::spawn(async move { recipe.start(&binding).await })))
        });
    }
}

impl Stock {
    /// Forgets the dead, and puts those that are ready first.
    fn prune(&mut self) {
        self.spares.retain_mut(|spare| {
            if let Spare::Starting(task) = spare
                && task.is_finished()
            {
                let Some(Ok(Ok(conversation))) = tokio::task::unconstrained(task).now_or_never() else { return false };
                *spare = Spare::Ready(Box::new(conversation));
            }
            match spare {
                Spare::Starting(_) => true,
                Spare::Ready(conversation) => conversation.is_alive(),
            }
        });
        self.spares.make_contiguous().sort_by_key(|spare| matches!(spare, Spare::Starting(_)));
    }
}

impl Drop for Urgent {
    fn drop(&mut self) {
        let Some(pool) = self.0.upgrade() else { return };
        let mut stock = pool.stock.lock();
        stock.urgent -= 1;
        pool.refill(&mut stock);
    }
}
