//! Tokens from the environment, for hosts where secrets are handed out that way.

use std::{collections::HashMap, fmt, sync::Arc};

use capitoline_host::Fault;
use serde::de::{Deserializer, MapAccess, Visitor};

use super::{
    Caller,
    caller::{DEFAULT_PROJECT, check_name},
    credential::hash,
};
use crate::store::keys::Hash;

const SHORTEST: usize = 16;

#[derive(Default)]
pub struct Tokens(HashMap<Hash, Arc<Caller>>);

impl Tokens {
    /// `variable` reads the environment.
    pub fn new(variable: impl Fn(&str) -> Option<String>) -> Result<Self, Fault> {
        let set = |name| variable(name).filter(|value| !value.trim().is_empty());
        let mut tokens = Self::default();
        for (project, token) in set("COUNCIL_PROJECTS").as_deref().map(projects).transpose()?.unwrap_or_default() {
            check_name(&project, "COUNCIL_PROJECTS: a project's name").map_err(|error| Fault(error.message))?;
            tokens.add("COUNCIL_PROJECTS", &token, Caller::member(&project, &project))?;
        }
        for (name, caller) in [
            ("COUNCIL_TOKEN", Caller::member(DEFAULT_PROJECT, DEFAULT_PROJECT)),
            ("COUNCIL_ADMIN_TOKEN", Caller::admin("admin")),
        ] {
            set(name).map(|token| tokens.add(name, &token, caller)).transpose()?;
        }
        Ok(tokens)
    }

    pub fn find(&self, token: &Hash) -> Option<Arc<Caller>> {
        self.0.get(token).cloned()
    }

    pub(super) fn holder(&self, name: &str, mark: [u8; 4]) -> Option<&Caller> {
        self.0.values().find(|caller| caller.name == name && caller.token_mark == Some(mark)).map(Arc::as_ref)
    }

    fn add(&mut self, variable: &str, token: &str, mut caller: Caller) -> Result<(), Fault> {
        let (token, name) = (token.trim(), caller.name.clone());
        if token.len() < SHORTEST || !token.is_ascii() {
            return Err(Fault(format!("{variable}: the token of {name} must be at least {SHORTEST} ASCII characters")));
        }
        let rights = (caller.project.clone(), caller.admin);
        let digest = hash(token);
        caller.token_mark = digest.first_chunk().copied();
        match self.0.insert(digest, Arc::new(caller)) {
            Some(other) if (other.project.clone(), other.admin) != rights => {
                Err(Fault(format!("{variable}: {name} and {} have the same token; give each its own", other.name)))
            }
            _ => Ok(()),
        }
    }
}

fn projects(text: &str) -> Result<Vec<(String, String)>, Fault> {
    let pairs = if text.trim_start().starts_with('{') {
        let mut json = serde_json::Deserializer::from_str(text);
        json.deserialize_map(Pairs).ok().filter(|_| json.end().is_ok())
    } else {
        let entries = text.split(',').filter(|entry| !entry.trim().is_empty());
        entries
            .map(|entry| entry.split_once(':').map(|(project, token)| (project.trim().into(), token.into())))
            .collect()
    };
    // The parser's own message could quote a token.
    pairs.ok_or(Fault("COUNCIL_PROJECTS: expected a JSON map of project to token, or a:token,b:token".into()))
}

/// Keeps every entry, where a map would silently drop one of a project's two tokens.
struct Pairs;

impl<'de> Visitor<'de> for Pairs {
    type Value = Vec<(String, String)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_projects(value: &str) -> Result<Tokens, Fault> {
        Tokens::new(|name| Some(if name == "COUNCIL_PROJECTS" { value.into() } else { String::new() }))
    }

    #[test]
    fn both_spellings_give_each_project_its_token() {
        for value in
            [r#"{"a":"0123456789abcdef","b":"x:123456789abcdef"}"#, "a:0123456789abcdef, b: x:123456789abcdef,"]
        {
            let tokens = with_projects(value).unwrap();
            assert_eq!(tokens.find(&hash("0123456789abcdef")).unwrap().project, "a");
            assert_eq!(tokens.find(&hash("x:123456789abcdef")).unwrap().project, "b");
            assert!(tokens.find(&hash("")).is_none());
        }
    }

    #[test]
    fn a_short_shared_or_garbled_token_is_an_error_that_does_not_show_it() {
        for value in ["a:secret", "a:secret6789abcdef,b:secret6789abcdef", "secret6789abcdef", r#"{"a":["secret"]}"#] {
            assert!(!with_projects(value).err().unwrap().0.contains("secret"));
        }
    }
}
