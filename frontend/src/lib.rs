//! The frontend: the daemon that strangers talk to, which holds no vendor's secret, and `capctl`.
//!
//! A request passes down from `http` through `api`, `gateway` and `deliberate` to `dispatch`, all speaking the types of
//! `ask` and `error`. Imports run the same way; `docs/architecture.md` gives the whole order.

mod api;
mod ask;
mod auth;
mod console;
pub mod ctl;
pub mod daemon;
mod deliberate;
mod dispatch;
mod drawing;
mod error;
mod gateway;
mod http;
mod ids;
mod jobs;
mod lobby;
mod names;
mod notify;
mod roster;
mod store;
mod time;
