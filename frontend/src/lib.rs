//! The frontend: the daemon that strangers talk to, which holds no vendor's secret, and `capctl`.
//!
//! A request passes down the modules in this order, and imports run the same way:
//! `http` → `console` → `api` → `gateway` → `jobs` → `deliberate` → `dispatch` → `auth` → `store`, all speaking the
//! types of `ask` and `error`.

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
mod notify;
mod roster;
mod store;
mod time;
