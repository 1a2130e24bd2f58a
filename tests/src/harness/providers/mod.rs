//! What the harness must know to run each provider against the stand-in.

pub mod claude;

use super::Site;

pub struct Provider {
    /// Its key under `providers`.
    pub name: &'static str,
    /// The model that the shared tests ask.
    pub model: &'static str,
    /// Configures it on a site, with a made-up login and no way to its real vendor.
    pub install: fn(Site) -> Site,
}

pub const ALL: &[&Provider] = &[&claude::PROVIDER];
