//! From an identity that Cloudflare Access vouches for to a caller.

use std::{collections::BTreeMap, sync::Arc};

use parking_lot::RwLock;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Caller, caller::check_name};
use crate::{
    error::{ApiError, Code, excerpt},
    store::{
        Db,
        bindings::{self as table, Binding},
    },
};

/// An email address or a service token's client id, in lower case.
pub struct Identity(String);

impl Identity {
    pub fn new(text: &str) -> Option<Self> {
        let plain = !text.contains(char::is_control) && text.trim() == text && !matches!(text, "." | "..");
        (plain && (1..=254).contains(&text.len())).then(|| Self(text.to_ascii_lowercase()))
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewBinding {
    pub id: String,
    pub name: String,
    pub project: Option<String>,
}

impl NewBinding {
    fn check(self) -> Result<Binding, ApiError> {
        let expected = || ApiError::field("id", "expected an email address or a service token's client id");
        let Identity(id) = Identity::new(&self.id).ok_or_else(expected)?;
        let project = self.project.unwrap_or_else(|| self.name.clone());
        check_name(&self.name, "name")?;
        check_name(&project, "project")?;
        Ok(Binding { id, name: self.name, project })
    }
}

pub struct Bindings {
    db: Db,
    by_id: Arc<RwLock<BTreeMap<String, Binding>>>,
}

impl Bindings {
    pub async fn load(db: Db) -> Result<Self, ApiError> {
        let by_id = db.read(|db| table::all(db)).await?;
        Ok(Self { db, by_id: Arc::new(RwLock::new(by_id)) })
    }

    pub fn caller(&self, Identity(id): &Identity) -> Caller {
        match self.by_id.read().get(id) {
            Some(binding) => Caller::member(&binding.name, &binding.project),
            // No other project's name may hold a slash, so this is never a key's.
            None => Caller::member(id, &format!("access/{id}")),
        }
    }

    pub fn list(&self) -> Vec<Binding> {
        self.by_id.read().values().cloned().collect()
    }

    /// Replaces any earlier binding of that identity.
    pub async fn bind(&self, new: NewBinding) -> Result<Binding, ApiError> {
        let binding = new.check()?;
        self.change(move |db| table::set(db, &binding).map(|()| binding)).await
    }

    pub async fn unbind(&self, id: &str) -> Result<(), ApiError> {
        let stored = id.to_ascii_lowercase();
        let unknown = || Code::NotFound.because(format!("{} is not bound; see `capctl callers list`", excerpt(id, 80)));
        self.change(move |db| table::remove(db, &stored)).await?.then_some(()).ok_or_else(unknown)
    }

    /// The copy in memory follows on the database's own thread, so that it does even if the admin hangs up.
    async fn change<T: Send + 'static>(
        &self,
        work: impl FnOnce(&rusqlite::Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, ApiError> {
        let by_id = self.by_id.clone();
        let reload = self.db.read(move |db| table::all(db).map(|all| *by_id.write() = all));
        let (result, reloaded) = tokio::join!(biased; self.db.write(work), reload);
        reloaded.and(result)
    }
}
