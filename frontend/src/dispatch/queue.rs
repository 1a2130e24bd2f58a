//! A provider's slots. Projects that wait for one are served in turn, so that one project's flood starves no other.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
    time::Duration,
};

use parking_lot::Mutex;
use tokio::sync::oneshot;

use crate::error::{ApiError, Code};

pub struct Queue(Arc<Mutex<Line>>);

#[derive(Debug, Clone, Copy, Default)]
pub struct Load {
    pub active: usize,
    pub waiting: usize,
}

#[derive(Debug, PartialEq)]
pub enum Refusal {
    Full(usize),
    Waited(Duration),
}

impl Refusal {
    pub fn explain(&self, provider: &str) -> ApiError {
        match self {
            Self::Full(most) => Code::QueueFull
                .because(format!("{most} calls already wait for {provider} (limits.waiting_calls); try again later")),
            Self::Waited(time) => Code::Busy
                .because(format!("{provider} had no free slot for {time:?} (limits.queue_wait_s); try again later"))
                .worth_repeating(false),
        }
    }
}

struct Line {
    slots: usize,
    most_waiting: usize,
    load: Load,
    next_ticket: u64,
    /// The project at the front is served next. Each has at least one waiting call, by ticket.
    projects: VecDeque<(String, BTreeMap<u64, oneshot::Sender<()>>)>,
}

/// A place in the line, and then a slot. Dropping it gives up whichever it is.
pub struct Ticket {
    line: Arc<Mutex<Line>>,
    number: u64,
}

impl Queue {
    pub fn new(slots: usize, most_waiting: usize) -> Self {
        let line = Line { slots, most_waiting, load: Load::default(), next_ticket: 0, projects: VecDeque::new() };
        Self(Arc::new(Mutex::new(line)))
    }

    pub fn load(&self) -> Load {
        self.0.lock().load
    }

    pub async fn enter(&self, project: &str, patience: Duration) -> Result<Ticket, Refusal> {
        let (number, turn) = self.0.lock().join(project)?;
        let ticket = Ticket { line: self.0.clone(), number };
        if let Some(turn) = turn {
            _ = tokio::time::timeout(patience, turn).await.map_err(|_| Refusal::Waited(patience))?;
        }
        Ok(ticket)
    }
}

impl Line {
    /// A ticket's number and, unless a slot is free, what to wait on.
    fn join(&mut self, project: &str) -> Result<(u64, Option<oneshot::Receiver<()>>), Refusal> {
        self.next_ticket += 1;
        if self.load.active < self.slots {
            self.load.active += 1;
            return Ok((self.next_ticket, None));
        }
        if self.load.waiting >= self.most_waiting {
            return Err(Refusal::Full(self.most_waiting));
        }
        let (call, turn) = oneshot::channel();
        match self.projects.iter_mut().find(|(name, _)| name == project) {
            Some((_, calls)) => calls.extend([(self.next_ticket, call)]),
            None => self.projects.push_back((project.into(), [(self.next_ticket, call)].into())),
        }
        self.load.waiting += 1;
        Ok((self.next_ticket, Some(turn)))
    }

    fn leave(&mut self, number: u64) {
        if self.projects.iter_mut().any(|(_, calls)| calls.remove(&number).is_some()) {
            self.load.waiting -= 1;
        } else if let Some((_, call)) = self.projects.front_mut().and_then(|(_, calls)| calls.pop_first()) {
            // The slot is now that ticket's, to give up in turn even if its call is being cancelled.
            _ = call.send(());
            self.load.waiting -= 1;
            self.projects.rotate_left(1);
        } else {
            self.load.active -= 1;
        }
        self.projects.retain(|(_, calls)| !calls.is_empty());
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.line.lock().leave(self.number);
    }
}

#[cfg(test)]
mod tests {
    use futures_util::{FutureExt, StreamExt, stream::FuturesUnordered};

    use super::*;

    const LONG: Duration = Duration::from_secs(3600);

    #[tokio::test]
    async fn projects_are_served_in_turn() {
        let queue = Queue::new(1, 10);
        let running = queue.enter("a", LONG).await.unwrap();
        let calls = ["a", "a", "a", "b", "c", "b"].map(|project| queue.enter(project, LONG).map(move |_| project));
        let mut calls: FuturesUnordered<_> = calls.into_iter().collect();
        while queue.load().waiting < 6 {
            assert!(calls.next().now_or_never().is_none());
        }
        drop(running);
        assert_eq!(calls.collect::<String>().await, "abcaba");
        assert_eq!(queue.load().active, 0);
    }

    #[tokio::test]
    async fn a_cancelled_call_frees_its_place_and_a_slot_just_given_to_it() {
        let queue = Queue::new(1, 1);
        let running = queue.enter("a", LONG).await.unwrap();
        assert!(queue.enter("a", LONG).now_or_never().is_none());
        let mut waiting = Box::pin(queue.enter("a", LONG));
        assert!(waiting.as_mut().now_or_never().is_none());
        assert_eq!(queue.enter("b", LONG).await.err(), Some(Refusal::Full(1)));
        drop(running);
        drop(waiting);
        assert_eq!((queue.load().active, queue.load().waiting), (0, 0));
    }
}
