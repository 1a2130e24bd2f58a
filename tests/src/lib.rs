//! What the black-box tests, the benchmark and the demo share: a stand-in for the vendors, and a harness that runs
//! the real binaries against it.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

pub mod harness;
pub mod standin;
