//! What the harness must know to run each provider against the stand-in.

pub mod antigravity;
pub mod api;
pub mod claude;
pub mod codex;
pub mod gemini;

use super::Site;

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

/// The CLIs that can be installed. Antigravity's is scripted.
pub const REAL_CLIS: &[&Provider] = &[&claude::PROVIDER, &codex::PROVIDER, &gemini::PROVIDER];
pub const ALL: &[&Provider] =
    &[&claude::PROVIDER, &codex::PROVIDER, &gemini::PROVIDER, &antigravity::PROVIDER, &api::PROVIDER];
