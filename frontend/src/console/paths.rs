//! The pages that others send a visitor to.

pub const HOME: &str = "/ui";
pub const SIGN_IN: &str = "/ui/sign-in";
