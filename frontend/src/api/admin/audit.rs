//! The journal's record of what admins do, by any route.

use crate::dispatch::Context;

pub fn log(context: &Context, act: &str, object: &str) {
    tracing::info!(request_id = context.request_id, caller = context.caller.name, object, "admin: {act}");
}
