//! Credentials in, a caller out.

mod access;
mod badge;
mod bindings;
mod caller;
mod credential;
mod daily;
mod keys;
mod limits;
mod open;
mod tokens;

use std::sync::Arc;

use axum::http::{HeaderMap, header};
use capitoline_config::Origin;

pub use access::Access;
pub use badge::Badge;
pub use bindings::{Bindings, NewBinding};
pub use caller::{Caller, OWNER};
pub use credential::Credential;
use credential::hash;
pub use keys::{Keys, NewKey};
pub use limits::NewLimits;
pub use open::has_foreign_origin;
pub use tokens::Tokens;

use crate::error::{ApiError, Code};

pub struct Auth {
    pub keys: Keys,
    pub tokens: Tokens,
    pub access: Option<Access>,
    pub bindings: Bindings,
    /// Serve local callers that have no key.
    pub open: bool,
    /// Their pages are not foreign.
    pub origins: Vec<Origin>,
}

impl Auth {
    /// Whose key or token it is now.
    pub fn holder(&self, Credential(hash): Credential) -> Result<Arc<Caller>, ApiError> {
        self.tokens.find(&hash).map_or_else(|| self.keys.find(&hash), Ok)
    }

    pub async fn identify(&self, headers: &HeaderMap) -> Result<Arc<Caller>, ApiError> {
        let mut offered = credentials(headers);
        if let Some(caller) = offered.clone().find_map(|token| self.tokens.find(&hash(token))) {
            return Ok(caller);
        }
        // A key decides alone. Anything else may be the placeholder that an SDK insists on.
        if let Some(key) = offered.clone().find(|credential| credential.starts_with(keys::PREFIX)) {
            return self.keys.find(&hash(key));
        }
        if let Some(access) = &self.access
            && let Some(identity) = access.identify(headers, &self.origins).await?
        {
            return Ok(Arc::new(self.bindings.caller(&identity)));
        }
        if self.open {
            return open::admit(headers, &self.origins).map(|()| Arc::new(Caller::local()));
        }
        let problem = if offered.next().is_some() { "that is not a key of this gateway" } else { "no key was sent" };
        let cure = "send `Authorization: Bearer cap_…`; `capctl keys create NAME` makes a key";
        Err(Code::Unauthorized.because(format!("{problem}: {cure}")))
    }
}

fn credentials(headers: &HeaderMap) -> impl Iterator<Item = &str> + Clone {
    let text = |name: &str| headers.get(name)?.to_str().ok();
    let bearer = text(header::AUTHORIZATION.as_str())
        .and_then(|value| value.split_once(' '))
        .and_then(|(scheme, token)| scheme.eq_ignore_ascii_case("bearer").then_some(token));
    [bearer, text("x-api-key"), text("x-council-token")].into_iter().flatten().map(str::trim)
}
