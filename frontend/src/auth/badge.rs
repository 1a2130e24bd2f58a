//! A caller in a form that can be stored, so that its job can go on after a restart. It holds no secret.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Auth, Caller};

#[derive(Debug, Serialize, Deserialize)]
pub struct Badge {
    name: String,
    project: String,
    admin: bool,
    owner: bool,
    key_created_at: Option<Timestamp>,
    token_mark: Option<[u8; 4]>,
}

impl Caller {
    pub fn badge(&self) -> Badge {
        let Self { name, project, admin, owner, key_created_at, token_mark, .. } = self.clone();
        Badge { name, project, admin, owner, key_created_at, token_mark }
    }

    /// An admin at work on another project's job. That project reads the answers, so a login that tells the model
    /// whose it is stays out of it.
    pub fn acting_for(&self, project: &str) -> Self {
        let mut caller = self.clone();
        (caller.owner, caller.project) = (self.owner && self.project == project, project.into());
        caller
    }
}

impl Auth {
    /// A key's holder gets the key's limits, and shares its daily count. With the key or token gone, there is no one.
    pub fn restore(&self, badge: &Badge) -> Option<Arc<Caller>> {
        let mut caller = match (badge.key_created_at, badge.token_mark) {
            (Some(created_at), _) => Caller::clone(&*self.keys.holder(&badge.name, created_at)?),
            (None, Some(mark)) => self.tokens.holder(&badge.name, mark)?.clone(),
            (None, None) => Caller::member(&badge.name, &badge.project),
        };
        (caller.project, caller.admin, caller.owner) = (badge.project.clone(), badge.admin, badge.owner);
        Some(Arc::new(caller))
    }
}
