//! The gateway's own keys. The live ones are held in memory, so checking one touches no disk.

use std::{collections::HashMap, sync::Arc};

use jiff::Timestamp;
use parking_lot::RwLock;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Caller, NewLimits, caller::check_name, credential::hash};
use crate::{
    error::{ApiError, Code, excerpt},
    ids,
    store::{
        Db,
        keys::{self as table, Hash, Key, KeyLimits},
        usage,
    },
    time,
};

pub const PREFIX: &str = "cap_";

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewKey {
    pub name: String,
    pub project: Option<String>,
    #[serde(default)]
    pub admin: bool,
    #[serde(default)]
    pub owner: bool,
    /// A date or an instant.
    pub expires_at: Option<String>,
    pub models: Option<Vec<String>>,
    pub daily_limit: Option<u32>,
}

impl NewKey {
    fn check(self) -> Result<Key, ApiError> {
        let Self { name, project, admin, owner, expires_at, models, daily_limit } = self;
        let (project, now) = (project.unwrap_or_else(|| name.clone()), time::now());
        check_name(&name, "name")?;
        check_name(&project, "project")?;
        let limits = NewLimits { expires_at, models, daily_limit }.check()?;
        Ok(Key { name, project, admin, owner, limits, created_at: now, revoked_at: None })
    }
}

pub struct Keys {
    db: Db,
    live: Arc<RwLock<HashMap<Hash, Arc<Caller>>>>,
}

impl Keys {
    pub async fn load(db: Db) -> Result<Self, ApiError> {
        let live = db.read(|db| holders(db)).await?;
        Ok(Self { db, live: Arc::new(RwLock::new(live)) })
    }

    pub fn find(&self, key: &Hash) -> Result<Arc<Caller>, ApiError> {
        let unknown =
            || Code::Unauthorized.because("this key is unknown or was revoked; ask the gateway's owner for another");
        let caller = self.live.read().get(key).cloned().ok_or_else(unknown)?;
        match caller.limits.expires_at.filter(|at| at.as_millisecond() <= capitoline_host::now_ms()) {
            Some(at) => {
                Err(Code::Unauthorized
                    .because(format!("this key expired at {at}; ask the gateway's owner for another")))
            }
            None => Ok(caller),
        }
    }

    pub(super) fn holder(&self, name: &str, created_at: Timestamp) -> Option<Arc<Caller>> {
        let live = self.live.read();
        live.values().find(|caller| caller.name == name && caller.key_created_at == Some(created_at)).cloned()
    }

    pub async fn list(&self) -> Result<Vec<Key>, ApiError> {
        Ok(self.db.read(|db| table::all(db)).await?.into_iter().map(|(_, key)| key).collect())
    }

    /// Gives the key's record and its secret, which is not kept.
    pub async fn create(&self, new: NewKey) -> Result<(Key, String), ApiError> {
        let key = new.check()?;
        let secret = ids::hex(PREFIX, &ids::random::<32>());
        let (hash, record) = (hash(&secret), key.clone());
        if !self.db.write(move |db| table::insert(db, &hash, &record)).await? {
            return Err(ApiError::field(
                "name",
                format!("a key named {} exists; revoke it or pick another name", key.name),
            ));
        }
        self.live.write().insert(hash, Arc::new(Caller::of_key(&key, 0)));
        Ok((key, secret))
    }

    pub async fn revoke(&self, name: &str) -> Result<(), ApiError> {
        let (live, owned) = (self.live.clone(), name.to_owned());
        // The key stops working first, so that it does even if the disk fails or the admin hangs up.
        let revoked = self.db.write(move |db| {
            live.write().extract_if(|_, caller| caller.name == owned).for_each(|(_, caller)| caller.revoked.cancel());
            table::revoke(db, &owned, capitoline_host::now_ms())
        });
        revoked.await?.then_some(()).ok_or_else(|| unknown(name))
    }

    /// Replaces all of a live key's limits. The calls that it has made today still count.
    pub async fn limit(&self, name: &str, new: NewLimits) -> Result<KeyLimits, ApiError> {
        let (live, owned, limits) = (self.live.clone(), name.to_owned(), new.check()?);
        let changed = self.db.write(move |db| {
            let found = table::limit(db, &owned, &limits)?;
            for (hash, mut fresh) in holders(db)?.into_iter().filter(|(_, caller)| caller.name == owned) {
                live.write().entry(hash).and_modify(|caller| {
                    // What began under the old limits must still end when the key is revoked.
                    Arc::make_mut(&mut fresh).revoked = caller.revoked.clone();
                    *caller = fresh;
                });
            }
            Ok(found.then_some(limits))
        });
        changed.await?.ok_or_else(|| unknown(name))
    }
}

/// Of the live keys, each with the calls that it has made today.
fn holders(db: &rusqlite::Connection) -> rusqlite::Result<HashMap<Hash, Arc<Caller>>> {
    let calls = usage::calls_by_caller(db, capitoline_host::now_ms() / time::DAY_MS * time::DAY_MS)?;
    let today = |key: &Key| calls.get(&(key.name.clone(), key.project.clone())).copied().unwrap_or(0);
    let live = table::all(db)?.into_iter().filter(|(_, key)| key.revoked_at.is_none());
    Ok(live.map(|(hash, key)| (hash, Arc::new(Caller::of_key(&key, today(&key))))).collect())
}

fn unknown(name: &str) -> ApiError {
    Code::NotFound.because(format!("no live key is named {}; see `capctl keys list`", excerpt(name, 64)))
}
