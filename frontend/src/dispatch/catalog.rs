//! The models by name: the configured tables joined with what the runner reports.

use std::{collections::BTreeMap, sync::Arc};

use capitoline_config::{Config, is_model_of};
use capitoline_proto::{Effort, ProviderStatus, State};

use super::{
    failure,
    model::{Absent, Model, Table},
    pattern,
};
use crate::{
    auth::Caller,
    error::{ApiError, Code, excerpt},
};

pub struct Catalog {
    /// None while the runner cannot be reached.
    pub statuses: Option<Vec<ProviderStatus>>,
    models: BTreeMap<String, Arc<Model>>,
    /// Names that are known and not served.
    absent: BTreeMap<String, Absent>,
}

impl Catalog {
    pub fn new(config: &Config, statuses: Option<Vec<ProviderStatus>>) -> Self {
        let (mut models, mut absent, unknown) = (BTreeMap::new(), BTreeMap::new(), ProviderStatus::default());
        for (id, settings) in config.enabled_providers() {
            let status = statuses.iter().flatten().find(|status| status.id == *id).unwrap_or(&unknown);
            for (name, model) in (Table { id, settings, status }).entries() {
                match model {
                    Ok(model) => drop(models.insert(name, Arc::new(model))),
                    Err(why) => drop(absent.insert(name, why)),
                }
            }
        }
        Self { statuses, models, absent }
    }

    pub fn models(&self) -> impl Iterator<Item = &Arc<Model>> {
        self.models.values()
    }

    pub fn status(&self, provider: &str) -> Option<&ProviderStatus> {
        self.statuses.as_ref()?.iter().find(|status| status.id == provider)
    }

    /// By its name; by a name with `*` for its version, or with none, which takes the highest; or by a name that
    /// fixes its effort.
    pub fn find(&self, name: &str) -> Result<Arc<Model>, ApiError> {
        let named = || self.models.get(name).cloned();
        named().or_else(|| self.newest(name)).or_else(|| self.at_fixed_effort(name)).ok_or_else(|| self.explain(name))
    }

    fn newest(&self, name: &str) -> Option<Arc<Model>> {
        let fitting = self.models().filter(|model| !model.image && !self.absent.contains_key(name));
        pattern::newest(name, fitting.map(|model| (model.name.as_str(), model))).cloned()
    }

    fn at_fixed_effort(&self, name: &str) -> Option<Arc<Model>> {
        let (base, effort) = name.rsplit_once('-')?;
        let model = self.models.get(base).filter(|model| model.effort_names)?;
        let effort = effort.parse::<Effort>().ok()?.nearest(&model.efforts)?;
        Some(Arc::new(Model { efforts: vec![effort], ..Model::clone(model) }))
    }

    fn explain(&self, name: &str) -> ApiError {
        let owns = |status: &&ProviderStatus| is_model_of(name, &status.id);
        // A provider that has never listed its models may well have this one.
        match self.statuses.as_ref().map(|statuses| statuses.iter().find(owns)) {
            None => return failure::runner_down(),
            Some(Some(status)) if status.state != State::Ok && status.listed_at.is_none() => {
                return failure::unavailable(&status.id, status.state);
            }
            Some(_) => {}
        }
        let problem = match self.absent.get(name) {
            Some(Absent::Retired) => format!("{name} was retired by its vendor"),
            Some(Absent::Unlisted) => format!("this account is not offered {name}"),
            None => format!("there is no model {}", excerpt(name, 80)),
        };
        let nearest = capitoline_config::nearest(name, self.models.keys().map(String::as_str));
        let hint = nearest.map(|nearest| format!("did you mean {nearest}? ")).unwrap_or_default();
        Code::UnknownModel.because(format!("{problem}; {hint}GET /v1/models lists them")).at("model")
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
