//! Following jobs as they change. Nothing waits for a subscriber: one that falls behind reads the database instead.

use std::{sync::Arc, time::Duration};

use futures_util::{
    StreamExt,
    stream::{self, BoxStream},
};
use tokio::{
    sync::broadcast::Receiver,
    time::{Instant, timeout_at},
};

use super::{Event, Filter, Job, Jobs, Summary};
use crate::{
    auth::Caller,
    error::{ApiError, Code},
};

const SNAPSHOT_JOBS: usize = 25;
/// How often a job is looked up, since one that another instance runs sends no events here.
const LOOK_EVERY: Duration = Duration::from_secs(2);

/// It ends when the caller's key is revoked or expires.
pub type Feed = BoxStream<'static, Event>;

struct Subscriber {
    jobs: Arc<Jobs>,
    caller: Arc<Caller>,
    events: Receiver<Arc<Event>>,
}

impl Jobs {
    pub(super) fn publish(&self, event: Event) {
        _ = self.events.send(Arc::new(event));
    }

    /// Before anything is read, so that nothing is missed in between.
    fn subscriber(self: &Arc<Self>, caller: &Arc<Caller>) -> Subscriber {
        Subscriber { jobs: self.clone(), caller: caller.clone(), events: self.events.subscribe() }
    }

    /// A snapshot of one job, and its events until it ends. The last holds the result.
    pub async fn subscribe(self: &Arc<Self>, caller: &Arc<Caller>, id: &str) -> Result<Feed, ApiError> {
        let (subscriber, (job, result)) = (self.subscriber(caller), self.outcome(caller, id).await?);
        let state = (!job.state.is_finished()).then(|| (subscriber, job.clone()));
        let rest = stream::unfold(state, async |state| {
            let (mut subscriber, job) = state?;
            let event = subscriber.next_of(&job).await;
            let state = (!event.is_last()).then_some((subscriber, job));
            Some((event, state))
        });
        Ok(feed(caller, Event { event: Event::SNAPSHOT.event, ..Event::of_outcome(job, result) }, rest.boxed()))
    }

    /// A snapshot of the latest jobs, and then the events of all that the caller may see.
    pub async fn subscribe_to_all(self: &Arc<Self>, caller: &Arc<Caller>) -> Result<Feed, ApiError> {
        let subscriber = self.subscriber(caller);
        let first = subscriber.snapshot().await?;
        let rest = stream::unfold(subscriber, async |mut subscriber| Some((subscriber.next().await?, subscriber)));
        Ok(feed(caller, first, rest.boxed()))
    }

    /// Waits until the job has finished.
    pub async fn finished(self: &Arc<Self>, caller: &Arc<Caller>, id: &str) -> Result<Job, ApiError> {
        let last = self.subscribe(caller, id).await?.any(async |event| event.is_last()).await;
        last.then_some(()).ok_or_else(|| Code::Unauthorized.because("this key was revoked, or has expired"))?;
        self.get(caller, id).await
    }
}

fn feed(caller: &Arc<Caller>, first: Event, rest: Feed) -> Feed {
    let caller = caller.clone();
    stream::iter([first]).chain(rest).take_until(async move { caller.lapsed().await }).boxed()
}

impl Subscriber {
    async fn snapshot(&self) -> Result<Event, ApiError> {
        let filter = Filter { limit: Some(SNAPSHOT_JOBS), ..Filter::default() };
        Ok(Event { jobs: Some(self.jobs.list(&self.caller, filter).await?.jobs), ..Event::SNAPSHOT })
    }

    async fn next(&mut self) -> Option<Event> {
        loop {
            let Ok(event) = self.events.recv().await else {
                self.events = self.events.resubscribe();
                return self.snapshot().await.ok();
            };
            let visible = |job: &&Summary| self.caller.scope().is_none_or(|own| own == job.project);
            let Some(job) = event.job.as_ref().filter(visible) else { continue };
            let stored = if event.is_last() { self.jobs.outcome(&self.caller, &job.id).await.ok() } else { None };
            return Some(Event { result: stored.and_then(|(_, result)| result), ..Event::clone(&event) });
        }
    }

    async fn next_of(&mut self, job: &Summary) -> Event {
        let mut due = Instant::now() + LOOK_EVERY;
        loop {
            match timeout_at(due, self.events.recv()).await {
                Ok(Ok(event)) if event.job.as_ref().is_none_or(|other| other.id != job.id) => continue,
                Ok(Ok(event)) if !event.is_last() => return Event::clone(&event),
                _ => due = Instant::now() + LOOK_EVERY,
            }
            match self.jobs.outcome(&self.caller, &job.id).await {
                Ok((stored, result)) if stored.state.is_finished() => return Event::of_outcome(stored, result),
                Err(error) if error.code == Code::NotFound => return Event::of_deletion(job.clone()),
                _ => {}
            }
        }
    }
}
