//! Who is asking.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use tokio_util::sync::CancellationToken;
use wildmatch::WildMatch;

use super::daily::{self, Daily};
use crate::{
    error::{ApiError, Code},
    store::keys::{Key, KeyLimits},
};

pub(super) const DEFAULT_PROJECT: &str = "default";
/// The name, and so the project, of the first key that `capctl up` makes.
pub const OWNER: &str = "owner";

#[derive(Debug, Clone)]
pub struct Caller {
    pub name: String,
    pub project: String,
    pub admin: bool,
    /// May use a login that tells the model whose it is.
    pub owner: bool,
    pub limits: KeyLimits,
    today: Arc<Daily>,
    /// Tells a key from a later one of the same name.
    pub(super) key_created_at: Option<Timestamp>,
    /// Tells a token of the environment from another. It is too short to stand for the token.
    pub(super) token_mark: Option<[u8; 4]>,
    pub(super) revoked: CancellationToken,
}

impl Caller {
    pub fn member(name: &str, project: &str) -> Self {
        Self {
            name: name.into(),
            project: project.into(),
            admin: false,
            owner: false,
            limits: KeyLimits::default(),
            today: Arc::default(),
            key_created_at: None,
            token_mark: None,
            revoked: CancellationToken::new(),
        }
    }

    /// Its jobs are the owner's, which an application that holds `COUNCIL_TOKEN` must not read.
    pub fn admin(name: &str) -> Self {
        Self { admin: true, owner: true, ..Self::member(name, OWNER) }
    }

    /// In open mode the owner's other ways in have no key, and it shares their project.
    pub fn capctl(open: bool) -> Self {
        Self { project: if open { DEFAULT_PROJECT } else { OWNER }.into(), ..Self::admin("capctl") }
    }

    /// Someone on this host, with no key, in open mode.
    pub fn local() -> Self {
        Self { owner: true, ..Self::member("local", DEFAULT_PROJECT) }
    }

    pub fn of_key(key: &Key, calls_today: u32) -> Self {
        let today = Arc::new(Daily::new(calls_today, capitoline_host::now_ms()));
        let (admin, owner, limits) = (key.admin, key.owner || key.admin, key.limits.clone());
        Self {
            admin,
            owner,
            limits,
            today,
            key_created_at: Some(key.created_at),
            ..Self::member(&key.name, &key.project)
        }
    }

    /// Waits until its key is revoked or expires.
    pub async fn lapsed(&self) {
        let Some(expiry) = self.limits.expires_at else { return self.revoked.cancelled().await };
        let left = Duration::try_from(expiry.duration_since(Timestamp::now())).unwrap_or_default();
        _ = tokio::time::timeout(left, self.revoked.cancelled()).await;
    }

    /// The one project that it may see; an admin sees all.
    pub fn scope(&self) -> Option<&str> {
        (!self.admin).then_some(&self.project)
    }

    /// Whether its key allows a model, by any of these names for it.
    pub fn may_use(&self, names: &[&str]) -> Result<(), ApiError> {
        let Some(patterns) = &self.limits.models else { return Ok(()) };
        if patterns.iter().any(|pattern| names.iter().any(|name| WildMatch::new(pattern).matches(name))) {
            return Ok(());
        }
        Err(Code::Forbidden.because(format!("this key may use only: {}", patterns.join(", "))).at("model"))
    }

    /// Takes back a call that reached no vendor.
    pub fn refund_call(&self) {
        self.today.refund();
    }

    /// Whether its key has this many calls left today. None is set aside.
    pub fn afford(&self, calls: usize) -> Result<(), ApiError> {
        let now_ms = capitoline_host::now_ms();
        let left = self.limits.daily_limit.map(|limit| self.today.left(limit, now_ms));
        let Some(left) = left.filter(|&left| (left as usize) < calls) else { return Ok(()) };
        let message = format!(
            "this needs {calls} calls, and this key has {left} left for today; the count starts anew at 00:00 UTC"
        );
        Err(Code::RateLimited.because(message).retry_after(daily::until_tomorrow_s(now_ms)))
    }

    /// Counts a model call against its key's daily limit.
    pub fn spend_call(&self) -> Result<(), ApiError> {
        let Some(limit) = self.limits.daily_limit else { return Ok(()) };
        self.today.spend(limit, capitoline_host::now_ms()).map_err(|wait_s| {
            let message = format!("this key has made its {limit} calls for today; the count starts anew at 00:00 UTC");
            Code::RateLimited.because(message).retry_after(wait_s)
        })
    }
}

/// The name of a key or a project goes into URLs, logs and terminals.
pub fn check_name(name: &str, param: &str) -> Result<(), ApiError> {
    let plain = !name.contains(|c: char| c.is_control() || c == '/') && name.trim() == name;
    if plain && (1..=64).contains(&name.chars().count()) && !matches!(name, "." | "..") {
        return Ok(());
    }
    Err(ApiError::field(
        param,
        "expected 1 to 64 characters, with no slash, no control character and no space at either end",
    ))
}
