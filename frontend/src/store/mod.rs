//! SQLite. Each database belongs to one thread, which takes work in order, so a read sees every earlier write.

mod db;
pub mod keys;
pub mod notices;
pub mod pauses;
pub mod reports;
pub mod usage;

pub use db::{Db, Opened};

/// The steps from an empty file to today's usage database. A released step is never edited.
pub const USAGE_MIGRATIONS: &[&str] = &[include_str!("migrations/usage-1.sql")];
