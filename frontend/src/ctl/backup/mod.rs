//! `capctl backup` and `capctl restore`. They work on the files, and talk to no daemon.

mod archive;
mod drafts;
mod owner;
mod restore;
mod write;

pub use restore::restore;
pub use write::{Arguments, backup, oldest_first};
