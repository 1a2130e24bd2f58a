//! One provider's models: its configured table, joined with what it lists.

use capitoline_config::{self as config, Provider};
use capitoline_proto::{Capabilities, Effort, ModelInfo, ProviderStatus};

use super::pattern;

#[derive(Debug, Clone, Default)]
pub struct Model {
    pub name: String,
    pub provider: String,
    /// The id that the provider is given.
    pub cli_model: String,
    /// The vendor's id behind that, which differs for an alias.
    pub vendor_id: String,
    /// Equal for every name of one model, whichever provider serves it.
    pub lineage: String,
    pub efforts: Vec<Effort>,
    pub effort_names: bool,
    pub capabilities: Capabilities,
    /// It makes images, and no text.
    pub image: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Absent {
    Retired,
    /// Nothing listed fits its pattern, or the login cannot make images.
    Unlisted,
}

pub struct Table<'a> {
    pub id: &'a str,
    pub settings: &'a Provider,
    pub status: &'a ProviderStatus,
}

impl Table<'_> {
    pub fn entries(&self) -> Vec<(String, Result<Model, Absent>)> {
        let configured = self.settings.models.iter().map(|(name, entry)| (name.clone(), self.configured(name, entry)));
        let retired = self.status.retired.iter().map(|id| (self.name_of(id), Err(Absent::Retired)));
        let discovered = self.status.models.iter().map(|listed| {
            let name = self.name_of(&listed.id);
            (name.clone(), Ok(self.model(name, &listed.id)))
        });
        // A variant such as `opus[1m]` is served under its configured name only.
        let found = retired
            .chain(discovered)
            .filter(|(name, _)| !self.settings.models.contains_key(name) && !name.contains('['));
        found.chain(configured).collect()
    }

    fn name_of(&self, id: &str) -> String {
        let prefix = format!("{}-", self.id);
        if id.starts_with(&prefix) { id.into() } else { prefix + id }
    }

    fn configured(&self, name: &str, entry: &config::Model) -> Result<Model, Absent> {
        let id = self.id_of(entry)?;
        if entry.image && !self.status.capabilities.draws {
            return Err(Absent::Unlisted);
        }
        let model = self.model(name.into(), id);
        Ok(Model { efforts: entry.efforts.clone().unwrap_or(model.efforts), image: entry.image, ..model })
    }

    /// An id that is not listed may still work, so only one that has left the listing is given up.
    fn id_of<'a>(&'a self, entry: &'a config::Model) -> Result<&'a str, Absent> {
        let (wanted, status) = (&*entry.cli_model, self.status);
        let retired = status.retired.iter().map(|id| (id.as_str(), ()));
        if !wanted.contains('*') {
            return if retired.clone().any(|(id, ())| id == base(wanted)) { Err(Absent::Retired) } else { Ok(wanted) };
        }
        pattern::newest(wanted, status.models.iter().map(|model| (model.id.as_str(), model.id.as_str())))
            .ok_or_else(|| pattern::newest(wanted, retired).map_or(Absent::Unlisted, |()| Absent::Retired))
    }

    fn model(&self, name: String, id: &str) -> Model {
        let vendor_id = self.vendor_id(id);
        let same = |entry: &&config::Model| self.id_of(entry).is_ok_and(|other| self.vendor_id(other) == vendor_id);
        let lineage = self.settings.models.values().filter(same).find_map(|entry| entry.lineage.as_deref());
        Model {
            name,
            provider: self.id.into(),
            cli_model: id.into(),
            vendor_id: vendor_id.into(),
            lineage: lineage.unwrap_or(vendor_id).into(),
            efforts: self.listed(id).map(|listed| listed.efforts.clone()).unwrap_or_default(),
            effort_names: self.settings.effort_names,
            capabilities: self.status.capabilities,
            image: false,
        }
    }

    fn vendor_id<'a>(&'a self, id: &'a str) -> &'a str {
        self.listed(id).and_then(|listed| listed.resolved.as_deref()).unwrap_or(base(id))
    }

    fn listed(&self, id: &str) -> Option<&ModelInfo> {
        self.status.models.iter().find(|model| model.id == base(id) || model.resolved.as_deref() == Some(base(id)))
    }
}

/// `opus[1m]` is a variant of `opus`.
fn base(id: &str) -> &str {
    id.split('[').next().unwrap_or(id)
}
