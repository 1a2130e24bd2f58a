//! Who is signed in. A session stands for a key, which is looked up anew at each request, so it ends when the key does.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use axum::http::{HeaderMap, header};
use parking_lot::Mutex;

use super::paths::HOME;
use crate::{auth::Credential, ids};

const COOKIE: &str = "capitoline_session";
const LIFETIME: Duration = Duration::from_secs(7 * 86_400);
/// Bounds the memory that one key can take by signing in again and again.
const MOST_FOR_A_KEY: usize = 20;

/// By the cookie's value.
#[derive(Default)]
pub struct Sessions(Mutex<HashMap<Credential, Session>>);

struct Session {
    key: Credential,
    began: Instant,
}

impl Sessions {
    /// Gives the `Set-Cookie` header.
    pub fn begin(&self, key: Credential, headers: &HeaderMap) -> String {
        self.end(headers);
        let (token, mut sessions) = (ids::hex("", &ids::random::<32>()), self.0.lock());
        sessions.retain(|_, session| session.began.elapsed() < LIFETIME);
        let own = sessions.iter().filter(|(_, session)| session.key == key);
        if own.clone().count() >= MOST_FOR_A_KEY
            && let Some((&oldest, _)) = own.min_by_key(|(_, session)| session.began)
        {
            sessions.remove(&oldest);
        }
        sessions.insert(Credential::new(&token), Session { key, began: Instant::now() });
        cookie(&token, LIFETIME, headers)
    }

    pub fn key(&self, headers: &HeaderMap) -> Option<Credential> {
        let sessions = self.0.lock();
        let session = tokens(headers).find_map(|token| sessions.get(&token))?;
        (session.began.elapsed() < LIFETIME).then_some(session.key)
    }

    /// Gives the `Set-Cookie` header.
    pub fn end(&self, headers: &HeaderMap) -> String {
        for token in tokens(headers) {
            self.0.lock().remove(&token);
        }
        cookie("", Duration::ZERO, headers)
    }
}

fn tokens(headers: &HeaderMap) -> impl Iterator<Item = Credential> {
    // Another application on this host may have set a cookie that is not ASCII.
    let lines = headers.get_all(header::COOKIE).iter().filter_map(|line| str::from_utf8(line.as_bytes()).ok());
    let pairs = lines.flat_map(|line| line.split(';')).filter_map(|pair| pair.trim().split_once('='));
    pairs.filter(|(name, _)| *name == COOKIE).map(|(_, token)| Credential::new(token))
}

/// TLS ends at a proxy, so only the browser's `Origin` tells whether there is any.
fn cookie(token: &str, lifetime: Duration, headers: &HeaderMap) -> String {
    let over_tls = headers.get(header::ORIGIN).is_some_and(|origin| origin.as_bytes().starts_with(b"https:"));
    let (seconds, secure) = (lifetime.as_secs(), if over_tls { "; Secure" } else { "" });
    format!("{COOKIE}={token}; Path={HOME}; Max-Age={seconds}; HttpOnly; SameSite=Strict{secure}")
}
