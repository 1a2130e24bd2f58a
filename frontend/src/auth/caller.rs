//! Who is asking.

use crate::{error::ApiError, store::keys::Key};

const DEFAULT_PROJECT: &str = "default";

#[derive(Debug, Clone)]
pub struct Caller {
    pub name: String,
    pub project: String,
    pub admin: bool,
    /// May use a login that tells the model whose it is.
    pub owner: bool,
}

impl Caller {
    pub fn member(name: &str, project: &str) -> Self {
        Self { name: name.into(), project: project.into(), admin: false, owner: false }
    }

    pub fn admin(name: &str) -> Self {
        Self { admin: true, owner: true, ..Self::member(name, DEFAULT_PROJECT) }
    }

    /// Someone on this host, with no key, in open mode.
    pub fn local() -> Self {
        Self { owner: true, ..Self::member("local", DEFAULT_PROJECT) }
    }

    pub fn of_key(key: &Key) -> Self {
        Self { admin: key.admin, owner: key.owner || key.admin, ..Self::member(&key.name, &key.project) }
    }
}

/// The name of a key or a project goes into URLs, logs and terminals.
pub fn check_name(name: &str, param: &str) -> Result<(), ApiError> {
    let plain = !name.contains(|c: char| c.is_control() || c == '/') && name.trim() == name;
    if plain && (1..=64).contains(&name.chars().count()) && !matches!(name, "." | "..") {
        return Ok(());
    }
    Err(ApiError::field(
        param,
        "expected 1 to 64 characters, with no slash, no control character and no space at either end",
    ))
}
