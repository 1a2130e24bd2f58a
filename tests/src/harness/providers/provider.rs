//! What the harness must know to run a provider against the stand-in.

use crate::harness::Site;

pub struct Provider {
    /// Its key under `providers`.
    pub name: &'static str,
    /// The model that the shared tests ask.
    pub model: &'static str,
    /// The provider's own id for that model.
    pub cli_model: &'static str,
    /// Configures it on a site, with a made-up login and no way to its real vendor.
    pub install: fn(Site) -> Site,
}

impl Site {
    pub fn with(provider: &Provider) -> Self {
        Self::with_all(&[provider])
    }

    pub fn with_all(providers: &[&Provider]) -> Self {
        providers.iter().fold(Self::bare(), |site, provider| (provider.install)(site))
    }
}
