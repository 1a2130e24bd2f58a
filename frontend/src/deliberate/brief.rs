//! One request that is put to several models.

use std::sync::Arc;

use capitoline_proto::{Effort, Output, Prompt};
use parking_lot::Mutex;

use crate::{
    ask::Ask,
    dispatch::{Model, Route},
    error::ApiError,
};

pub struct Brief {
    pub ask: Ask,
    /// Asked for where the provider takes one, and not enforced.
    loose_schema: Option<String>,
    /// The forms of the prompt that are in use. It may be megabytes, so models that get the same form share it.
    forms: Mutex<Vec<Arc<Prompt>>>,
}

impl Brief {
    pub fn new(ask: Ask) -> Self {
        Self { ask, loose_schema: None, forms: Mutex::default() }
    }

    /// For a reply that the caller reads and checks itself.
    pub fn asking_for(self, schema: String) -> Self {
        Self { loose_schema: Some(schema), ..self }
    }

    pub fn route(&self, model: Arc<Model>, effort: Effort) -> Result<Route, ApiError> {
        // The effort is not the client's, so it is not reported as ignored where a model has none.
        let mut ask = Ask { effort: effort.nearest(&model.efforts), ..self.ask.clone() };
        if let Some(schema) = self.loose_schema.as_ref().filter(|_| model.capabilities.schema) {
            ask.prompt.output = Output::Json(schema.clone());
        }
        let (mut route, mut forms) = (Route::negotiate(model, ask)?, self.forms.lock());
        match forms.iter().find(|form| **form == route.prompt) {
            Some(form) => route.prompt = form.clone(),
            None => forms.push(route.prompt.clone()),
        }
        Ok(route)
    }
}
