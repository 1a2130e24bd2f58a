//! Which model each seat holds. Two seats on one model at one effort would each rank what is in effect their own answer.

use std::collections::HashMap;

use capitoline_proto::Effort;
use parking_lot::Mutex;

use crate::dispatch::Model;

/// A lineage and an effort, by seat.
#[derive(Default)]
pub struct Holdings(Mutex<HashMap<String, (String, Option<Effort>)>>);

impl Holdings {
    pub fn hold(&self, seat: &str, model: &Model, effort: Option<Effort>) {
        self.0.lock().insert(seat.into(), (model.lineage.clone(), effort));
    }

    pub fn release(&self, seat: &str) {
        self.0.lock().remove(seat);
    }

    pub fn is_held(&self, model: &Model, effort: Option<Effort>) -> bool {
        self.0.lock().values().any(|held| held.0 == model.lineage && held.1 == effort)
    }
}
