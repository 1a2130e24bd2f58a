//! The console: one scenario in a real browser, and over plain HTTP whatever needs none.

mod access;
mod browser;
mod pages;

use crate::common::console::Visitor;
use crate::common::{Client, Gateway};

fn admin(gateway: &Gateway) -> Client {
    gateway.new_caller(&["admin", "--admin"])
}

/// Asks through the form, and gives the job's id.
#[track_caller]
fn ask(visitor: &Visitor, fields: &[(&str, &str)]) -> String {
    visitor.post("/ui/ask", fields).header("location").strip_prefix("/ui/jobs/").unwrap().into()
}
