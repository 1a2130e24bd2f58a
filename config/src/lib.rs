//! Capitoline's configuration: the embedded default plus the owner's overlay, read strictly into types.

mod access;
mod check;
mod council;
mod jobs;
mod layout;
mod load;
mod origin;
mod prices;
#[cfg(test)]
mod properties;
mod provider;
mod scalars;
mod sections;
pub mod text;
mod wording;
mod yaml;

pub use access::Access;
pub use council::{Chores, Council, Judge, Seat};
pub use jobs::{Consult, Jobs};
pub use layout::Layout;
pub use load::{ConfigError, Source};
pub use origin::Origin;
pub use prices::{Prices, Rate};
pub use provider::{Allowance, Kind, Model, Provider, Sandbox, is_model_of};
pub use scalars::{HostPath, Seconds, Word};
pub use sections::{Config, Database, Dispatch, Limits, Notify, Runner, Server};
pub use wording::{in_plain_words, nearest};
