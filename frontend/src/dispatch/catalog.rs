//! The models by name: the configured tables joined with what the runner reports.

use std::{collections::BTreeMap, sync::Arc};

use capitoline_config::{Config, Provider};
use capitoline_proto::{Capabilities, Effort, ProviderStatus, State};

use super::failure;
use crate::{
    auth::Caller,
    error::{ApiError, Code, excerpt},
};

#[derive(Debug, Clone)]
pub struct Model {
    pub name: String,
    pub provider: String,
    /// The id that the provider is given.
    pub cli_model: String,
    pub efforts: Vec<Effort>,
    pub capabilities: Capabilities,
}

pub struct Catalog {
    /// None while the runner cannot be reached.
    pub statuses: Option<Vec<ProviderStatus>>,
    models: BTreeMap<String, Arc<Model>>,
}

impl Catalog {
    pub fn new(config: &Config, statuses: Option<Vec<ProviderStatus>>) -> Self {
        let unknown = ProviderStatus::default();
        let status = |id: &str| statuses.iter().flatten().find(|status| status.id == id).unwrap_or(&unknown);
        let models = config.enabled_providers().flat_map(|(id, provider)| models_of(id, provider, status(id)));
        Self { models: models.map(|model| (model.name.clone(), Arc::new(model))).collect(), statuses }
    }

    pub fn models(&self) -> impl Iterator<Item = &Arc<Model>> {
        self.models.values()
    }

    pub fn status(&self, provider: &str) -> Option<&ProviderStatus> {
        self.statuses.as_ref()?.iter().find(|status| status.id == provider)
    }

    pub fn find(&self, name: &str) -> Result<Arc<Model>, ApiError> {
        self.models.get(name).cloned().ok_or_else(|| {
            let nearest = capitoline_config::nearest(name, self.models.keys().map(String::as_str));
            let hint = nearest.map(|nearest| format!("did you mean {nearest}? ")).unwrap_or_default();
            let message = format!("there is no model {}; {hint}GET /v1/models lists them", excerpt(name, 80));
            Code::UnknownModel.because(message).at("model")
        })
    }

    /// Whether a call may go to the runner, which has the last word on the provider's state.
    pub fn admit(&self, model: &Model, caller: &Caller) -> Result<(), ApiError> {
        let provider = &model.provider;
        match self.status(provider) {
            None => Err(failure::runner_down()),
            // Until it has started, it is not known whose login it uses.
            Some(status) if status.state == State::Starting => Err(failure::unavailable(provider, status.state)),
            Some(status) if status.owner_only && !caller.owner => Err(failure::owner_only(provider)),
            Some(_) => Ok(()),
        }
    }

    pub fn serving(&self, model: &Model) -> Result<(), ApiError> {
        match self.status(&model.provider).map(|status| status.state) {
            Some(State::Ok) => Ok(()),
            Some(state) => Err(failure::unavailable(&model.provider, state)),
            None => Err(failure::runner_down()),
        }
    }
}

fn models_of<'a>(id: &'a str, provider: &'a Provider, status: &'a ProviderStatus) -> impl Iterator<Item = Model> + 'a {
    provider.models.iter().map(move |(name, entry)| {
        // `opus[1m]` is a variant of `opus`, and is not listed apart.
        let base = entry.cli_model.split('[').next().unwrap_or_default();
        let listed = status.models.iter().find(|model| model.id == base || model.resolved.as_deref() == Some(base));
        Model {
            name: name.clone(),
            provider: id.into(),
            cli_model: entry.cli_model.to_string(),
            efforts: entry.efforts.clone().or_else(|| Some(listed?.efforts.clone())).unwrap_or_default(),
            capabilities: status.capabilities,
        }
    })
}
