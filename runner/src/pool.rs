//! Spare processes: started and confined ahead of time, each to serve one call.

use std::{
    cmp::Reverse,
    sync::{Arc, Weak},
};

use capitoline_config::Seconds;
use capitoline_host::confine::RESOLVER;
use capitoline_proto::{Call, Failure};
use parking_lot::Mutex;
use tokio::time::Instant;

use crate::{
    conversation::Conversation,
    habit::{Habit, Opening},
    providers::{Binding, Dialect, Site},
    renewal::Renewal,
    sandbox::Sandbox,
    spare::Spare,
    stamp::Stamp,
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

    fn spare(self: &Arc<Self>, binding: &Binding, opening: Option<Opening>) -> Spare {
        let (recipe, binding) = (self.clone(), binding.clone());
        Spare::start(opening.clone(), async move {
            let mut conversation = recipe.start(&binding).await?;
            if let Some(opening) = opening {
                conversation.prime(opening.call()).await?;
            }
            Ok(conversation)
        })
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
    spares: Vec<Spare>,
    binding: Binding,
    /// The resolver's files as they were before any of the spares started.
    resolver: Stamp,
    habit: Habit,
    last_used: Option<Instant>,
    /// Calls still waiting for their first token. Starting a process now would take their processor.
    urgent: usize,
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
            stock.take(call)?
        };
        spare.wait().await
    }

    /// Only an opening that has been answered is primed with, or a faulty one would fail one spare after another.
    pub fn answered(&self, call: &Call) {
        if self.recipe.site.settings.primes()
            && self.recipe.dialect.gains_by_priming(call)
            && let Some(opening) = Opening::of(call)
        {
            self.stock.lock().habit.note(opening, Instant::now());
            self.tend();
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
        stock.spares.iter().filter(|spare| spare.is_ready()).count()
    }

    fn refill(&self, stock: &mut Stock) {
        let settings = &self.recipe.site.settings;
        let lately = |span: Seconds| stock.last_used.is_some_and(|used| used.elapsed() < span.get());
        let wanted = if settings.spares_for_s.is_none_or(lately) { settings.spares.into() } else { 0 };
        if let Some(span) = settings.primed_for_s {
            stock.habit.expire(span.get(), Instant::now());
        }
        stock.prune();
        let Stock { spares, binding, habit, .. } = stock;
        let primed = habit.opening().filter(|_| wanted > 0).cloned();
        // Those that stay are struck off what is wanted, and the rest is started.
        let mut missing: Vec<_> = primed.map(Some).into_iter().chain(vec![None; wanted]).collect();
        spares.retain(|spare| {
            let place = missing.iter().position(|opening| *opening == spare.opening);
            place.map(|place| missing.remove(place)).is_some()
        });
        spares.extend(missing.into_iter().map(|opening| self.recipe.spare(binding, opening)));
    }
}

impl Stock {
    /// Forgets the dead, and those that have lost the resolver's files and could not find their vendor.
    fn prune(&mut self) {
        let resolver = Stamp::of(&RESOLVER);
        if self.resolver != resolver {
            self.spares.clear();
            self.resolver = resolver;
        }
        self.spares.retain_mut(Spare::is_alive);
    }

    /// The one that is furthest along: primed, else ready, else the oldest.
    fn take(&mut self, call: &Call) -> Option<Spare> {
        self.prune();
        let fits = |(_, spare): &(_, &Spare)| spare.opening.as_ref().is_none_or(|opening| opening.opens(call));
        let progress = |(_, spare): &(_, &Spare)| Reverse(spare.is_ready().then_some(spare.opening.is_some()));
        let (place, _) = self.spares.iter().enumerate().filter(fits).min_by_key(progress)?;
        Some(self.spares.remove(place))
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
