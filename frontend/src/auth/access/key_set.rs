//! The team's signing keys, fetched when first needed and again when they rotate.

use std::{
    collections::HashMap,
    error::Error,
    sync::Arc,
    time::{Duration, Instant},
};

use capitoline_host::{Context, Fault, root_cause};
use jsonwebtoken::{DecodingKey, jwk::JwkSet};
use parking_lot::RwLock;
use reqwest::{Client, redirect};
use tokio::sync::Mutex;

use crate::{
    error::{ApiError, Code},
    names,
};

/// So that a key which Cloudflare has withdrawn stops working.
const FRESH_FOR: Duration = Duration::from_secs(3600);
/// Anyone can send an unknown key id. After a burst of fetches, there is one in each interval.
const BURST: u32 = 3;
const INTERVAL: Duration = Duration::from_secs(10);

type Keys = HashMap<String, DecodingKey>;

pub struct KeySet {
    client: Client,
    url: String,
    /// The keys, and when they are due to be fetched again.
    known: RwLock<(Keys, Instant)>,
    fetching: Mutex<Fetches>,
}

struct Fetches {
    /// When the fetches so far will have been paid for, at one an interval.
    paid_at: Instant,
    failing: bool,
}

impl Fetches {
    fn allow(&mut self, now: Instant) -> bool {
        let paid_at = self.paid_at.max(now) + INTERVAL;
        let allowed = paid_at <= now + INTERVAL * BURST;
        if allowed {
            self.paid_at = paid_at;
        }
        allowed
    }
}

impl KeySet {
    pub fn new(origin: &str) -> Result<Arc<Self>, Fault> {
        let builder = names::client()?.timeout(Duration::from_secs(5)).redirect(redirect::Policy::none());
        Ok(Arc::new(Self {
            client: builder.build().cannot("set up Cloudflare Access")?,
            url: format!("{origin}/cdn-cgi/access/certs"),
            known: RwLock::new((Keys::new(), Instant::now())),
            fetching: Mutex::new(Fetches { paid_at: Instant::now(), failing: false }),
        }))
    }

    pub async fn find(self: &Arc<Self>, id: &str) -> Result<Option<DecodingKey>, ApiError> {
        if let Some(key) = self.fresh(id) {
            return Ok(Some(key));
        }
        // A task, so that clients who hang up cannot spend every fetch and let none finish.
        let reachable = tokio::spawn(self.clone().refresh(id.into())).await.unwrap_or(false);
        match self.known.read().0.get(id).cloned() {
            None if !reachable => {
                Err(Code::Busy.because("the gateway cannot fetch Cloudflare Access's signing keys; its log says why"))
            }
            key => Ok(key),
        }
    }

    fn fresh(&self, id: &str) -> Option<DecodingKey> {
        let (keys, due) = &*self.known.read();
        keys.get(id).filter(|_| Instant::now() < *due).cloned()
    }

    /// Whether the latest fetch succeeded. If it did not, the keys from before it go on serving.
    async fn refresh(self: Arc<Self>, id: String) -> bool {
        let mut fetches = self.fetching.lock().await;
        if self.fresh(&id).is_none() && fetches.allow(Instant::now()) {
            let fetched = self.fetch().await;
            fetches.failing = fetched.is_err();
            match fetched {
                Ok(keys) => *self.known.write() = (keys, Instant::now() + FRESH_FOR),
                Err(error) => {
                    tracing::warn!("cannot fetch {}: {}", self.url, root_cause(&*error));
                    // Holders of a known key do not wait for every try.
                    let due = &mut self.known.write().1;
                    *due = (Instant::now() + INTERVAL * 6).max(*due);
                }
            }
        }
        !fetches.failing
    }

    async fn fetch(&self) -> Result<Keys, Box<dyn Error>> {
        let set: JwkSet = self.client.get(&self.url).send().await?.error_for_status()?.json().await?;
        let keys = set.keys.iter().filter_map(|jwk| jwk.common.key_id.clone().zip(DecodingKey::from_jwk(jwk).ok()));
        // A team always has a key, so this is a fault, which must not shut out the holders of known ones.
        Ok(Some(keys.collect::<Keys>()).filter(|keys| !keys.is_empty()).ok_or("it lists no key")?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_of_fetches_is_followed_by_one_an_interval() {
        let start = Instant::now();
        let mut fetches = Fetches { paid_at: start, failing: false };
        let allowed = [0, 0, 0, 0, 9, 10, 19, 500, 500, 500, 500]
            .map(|seconds| u8::from(fetches.allow(start + Duration::from_secs(seconds))));
        assert_eq!(allowed, [1, 1, 1, 0, 0, 1, 0, 1, 1, 1, 0]);
    }
}
