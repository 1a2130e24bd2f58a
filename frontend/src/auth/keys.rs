//! The gateway's own keys. The live ones are held in memory, so checking one touches no disk.

use std::{collections::HashMap, sync::Arc};

use parking_lot::RwLock;
use serde::{Deserialize, Serialize};

use super::{Caller, caller::check_name, hash};
use crate::{
    error::{ApiError, Code, excerpt},
    ids,
    store::{
        Db,
        keys::{self as table, Hash, Key},
    },
    time,
};

pub const PREFIX: &str = "cap_";

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NewKey {
    pub name: String,
    pub project: Option<String>,
    #[serde(default)]
    pub admin: bool,
    #[serde(default)]
    pub owner: bool,
}

pub struct Keys {
    db: Db,
    live: Arc<RwLock<HashMap<Hash, Arc<Caller>>>>,
}

impl Keys {
    pub async fn load(db: Db) -> Result<Self, ApiError> {
        let all = db.read(|db| table::all(db)).await?;
        let live = all.iter().filter(|(_, key)| key.revoked_at.is_none());
        let live = live.map(|(hash, key)| (*hash, Arc::new(Caller::of_key(key)))).collect();
        Ok(Self { db, live: Arc::new(RwLock::new(live)) })
    }

    pub fn find(&self, secret: &str) -> Result<Arc<Caller>, ApiError> {
        let unknown =
            || Code::Unauthorized.because("this key is unknown or was revoked; ask the gateway's owner for another");
        self.live.read().get(&hash(secret)).cloned().ok_or_else(unknown)
    }

    pub async fn list(&self) -> Result<Vec<Key>, ApiError> {
        Ok(self.db.read(|db| table::all(db)).await?.into_iter().map(|(_, key)| key).collect())
    }

    /// Gives the key's record and its secret, which is not kept.
    pub async fn create(&self, new: NewKey) -> Result<(Key, String), ApiError> {
        let NewKey { name, project, admin, owner } = new;
        let project = project.unwrap_or_else(|| name.clone());
        check_name(&name, "name")?;
        check_name(&project, "project")?;
        let created_at = time::from_ms(capitoline_host::now_ms());
        let key = Key { name, project, admin, owner, created_at, revoked_at: None };
        let secret = ids::hex(PREFIX, &ids::random::<32>());
        let (hash, record) = (hash(&secret), key.clone());
        if !self.db.write(move |db| table::insert(db, &hash, &record)).await? {
            return Err(ApiError::field(
                "name",
                format!("a key named {} exists; revoke it or pick another name", key.name),
            ));
        }
        self.live.write().insert(hash, Arc::new(Caller::of_key(&key)));
        Ok((key, secret))
    }

    pub async fn revoke(&self, name: &str) -> Result<(), ApiError> {
        let (live, owned) = (self.live.clone(), name.to_owned());
        // The key stops working first, so that it does even if the disk fails or the admin hangs up.
        let revoked = self.db.write(move |db| {
            live.write().retain(|_, caller| caller.name != owned);
            table::revoke(db, &owned, capitoline_host::now_ms())
        });
        let unknown =
            || Code::NotFound.because(format!("no live key is named {}; see `capctl keys list`", excerpt(name, 64)));
        revoked.await?.then_some(()).ok_or_else(unknown)
    }
}
