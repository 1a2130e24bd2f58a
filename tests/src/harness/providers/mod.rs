//! Each provider, as the tests install it.

pub mod antigravity;
pub mod api;
pub mod claude;
pub mod codex;
pub mod gemini;
mod provider;

pub use provider::Provider;

use super::Site;

/// The CLIs that can be installed. Antigravity's is scripted.
pub const REAL_CLIS: &[&Provider] = &[&claude::PROVIDER, &codex::PROVIDER, &gemini::PROVIDER];
pub const ALL: &[&Provider] =
    &[&claude::PROVIDER, &codex::PROVIDER, &gemini::PROVIDER, &antigravity::PROVIDER, &api::PROVIDER];

impl Site {
    pub fn with_every_provider() -> Self {
        Self::with_all(ALL)
    }
}
