//! SQLite. Each database belongs to one thread, which takes work in order, so a read sees every earlier write.

pub mod bindings;
pub mod calls;
mod chores;
mod db;
pub mod jobs;
pub mod keys;
pub mod listing;
pub mod notices;
mod opened;
pub mod pauses;
mod presence;
pub mod reports;
pub mod responses;
pub mod snapshot;
pub mod usage;

pub use db::Db;
pub use opened::{Opened, files, suffixed};
pub use presence::Presence;

/// The steps from an empty file to today's usage database. A released step is never edited.
pub const USAGE_MIGRATIONS: &[&str] = &[include_str!("migrations/usage-1.sql"), include_str!("migrations/usage-2.sql")];

/// Likewise for the records database, the only one that holds people's text.
pub const RECORDS_MIGRATIONS: &[&str] = &[include_str!("migrations/records-1.sql")];
