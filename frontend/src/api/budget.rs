//! The memory that all request bodies may hold at once.

use std::{collections::HashMap, sync::Arc};

use capitoline_config::Limits;
use parking_lot::Mutex;

use super::density::{check_values, count_values};
use crate::error::{ApiError, Code};

/// The least that a JSON value weighs: once parsed, even `{}` takes as much memory as this much text does.
const VALUE_BYTES: usize = 64;

pub struct Budget {
    limits: Limits,
    taken: Mutex<Taken>,
}

#[derive(Default)]
struct Taken {
    total: usize,
    by_project: HashMap<String, usize>,
}

/// A body's share of the budget. It is kept for as long as what was parsed from the body.
pub struct Held {
    budget: Arc<Budget>,
    project: String,
    bytes: usize,
    values: usize,
}

impl Budget {
    pub fn new(limits: Limits) -> Arc<Self> {
        Arc::new(Self { limits, taken: Mutex::default() })
    }

    pub fn open(self: &Arc<Self>, project: String) -> Held {
        Held { budget: self.clone(), project, bytes: 0, values: 0 }
    }
}

impl Held {
    pub fn grow(&mut self, bytes: usize) -> Result<(), ApiError> {
        let Limits { bodies_held_bytes: most, body_bytes, .. } = self.budget.limits;
        let Taken { total, by_project } = &mut *self.budget.taken.lock();
        let own = by_project.entry(self.project.clone()).or_default();
        let full = |who| format!("{who} holds all the request bodies that it may (limits.bodies_held_bytes)");
        if *total + bytes > most {
            return Err(Code::Busy.because(full("the gateway")));
        }
        // Less than all, so that one project's stalled uploads cannot shut out the others.
        if *own + bytes > (most - most / 8).max(body_bytes) {
            return Err(Code::Busy.because(full("this project")));
        }
        *total += bytes;
        *own += bytes;
        self.bytes += bytes;
        Ok(())
    }

    /// The JSON values that have been weighed so far.
    pub fn values(&self) -> usize {
        self.values
    }

    /// Call this before `json` is parsed, once its bytes are held.
    pub fn weigh_values(&mut self, json: &[u8]) -> Result<(), ApiError> {
        let limits = &self.budget.limits;
        self.values += count_values(json);
        check_values(self.values, limits)?;
        // No more than the largest body, or it might never fit.
        self.grow((self.values * VALUE_BYTES).min(limits.body_bytes).saturating_sub(self.bytes))
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        let Taken { total, by_project } = &mut *self.budget.taken.lock();
        *total -= self.bytes;
        let left = by_project.remove(&self.project).unwrap_or_default() - self.bytes;
        if left > 0 {
            by_project.insert(std::mem::take(&mut self.project), left);
        }
    }
}
