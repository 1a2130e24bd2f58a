//! Consultations. A `request` is checked and given a `panel`, which makes an `order` that can be stored; `rounds`
//! carries the order out. `debate`, `verify`, `estimate`, `prompts` and `salvage` do no I/O.

mod debate;
mod effective;
mod estimate;
mod order;
mod panel;
mod prompts;
#[cfg(test)]
mod properties;
mod quote;
mod request;
mod rounds;
pub mod salvage;
mod verify;

pub use effective::Effective;
pub use estimate::Estimate;
pub use order::Order;
pub use quote::Quote;
pub use request::{Claim, MOST_TAGS, Mode, Request, WrittenClaim};
pub use rounds::report_of_council;
