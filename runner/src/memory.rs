//! What the runner remembers of a provider between starts. Losing it costs a proof, and the names of retired models.

use std::{io, path::PathBuf};

use capitoline_proto::ModelInfo;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::{board::Entry, files};

pub struct Memory {
    path: PathBuf,
    known: Mutex<Known>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Known {
    models: Vec<ModelInfo>,
    retired: Vec<String>,
    listed_at: Option<i64>,
    /// A digest of all that the last lockdown proof to pass depended on.
    proven: String,
}

impl Memory {
    pub fn load(path: PathBuf, entry: &Entry) -> Self {
        let known: Known =
            std::fs::read(&path).ok().and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default();
        known.publish(entry);
        Self { path, known: Mutex::new(known) }
    }

    /// Takes in a listing; an empty one changes nothing. One that is not `trusted` is shown and not kept.
    pub fn list(&self, mut models: Vec<ModelInfo>, trusted: bool, entry: &Entry) {
        // An id goes into names, logs and a CLI's input.
        let plain = |id: &str| {
            id.starts_with(char::is_alphanumeric) && id.len() <= 200 && id.bytes().all(|c| c.is_ascii_graphic())
        };
        models.retain(|model| plain(&model.id));
        if models.is_empty() {
            return;
        }
        if !trusted {
            return entry.update(|status| status.models = models);
        }
        let known = &mut *self.known.lock();
        known.retired.extend(std::mem::replace(&mut known.models, models).into_iter().map(|model| model.id));
        known.retired.retain(|id| !known.models.iter().any(|model| model.id == *id));
        known.listed_at = Some(capitoline_host::now());
        known.publish(entry);
        self.save(known);
    }

    pub fn is_proven(&self, digest: &str) -> bool {
        self.known.lock().proven == digest
    }

    pub fn proven(&self, digest: String) {
        let mut known = self.known.lock();
        known.proven = digest;
        self.save(&known);
    }

    fn save(&self, known: &Known) {
        if let Err(error) =
            serde_json::to_vec(known).map_err(io::Error::from).and_then(|json| files::replace(&self.path, &json))
        {
            tracing::warn!("cannot write {}: {error}", self.path.display());
        }
    }
}

impl Known {
    fn publish(&self, entry: &Entry) {
        entry.update(|status| {
            (status.models, status.retired) = (self.models.clone(), self.retired.clone());
            status.listed_at = self.listed_at;
        });
    }
}
