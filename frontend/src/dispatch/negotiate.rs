//! The one place where a request meets what a model can do. Each field is honoured, reported as ignored, or refused.

use std::sync::Arc;

use capitoline_proto::{Effort, Prompt, Sampling};

use super::Model;
use crate::{
    ask::{Answer, Ask, Completion, FieldNames, Stops},
    error::ApiError,
};

/// A request as one model will get it.
pub struct Route {
    pub model: Arc<Model>,
    pub effort: Option<Effort>,
    pub prompt: Arc<Prompt>,
    pub stop: Stops,
    pub ignored: Vec<String>,
}

impl Route {
    pub fn negotiate(model: Arc<Model>, ask: Ask) -> Result<Self, ApiError> {
        let Ask { effort: asked, mut prompt, stop, mut ignored, names, .. } = ask;
        let can = model.capabilities;
        if !can.vision && prompt.images().next().is_some() {
            return Err(ApiError::field(names.messages, format!("{} takes no images", model.name)));
        }
        if !can.sampling {
            ignored.extend(set_fields(&std::mem::take(&mut prompt.sampling), names).map(String::from));
        }
        let effort = asked.unwrap_or_default().nearest(&model.efforts);
        if asked.is_some() && effort.is_none() {
            ignored.push(names.effort.into());
        }
        Ok(Self { model, effort, prompt: Arc::new(prompt), stop, ignored })
    }

    pub fn completion(&self, answer: Answer) -> Completion {
        Completion { answer, provider: self.model.provider.clone(), effort: self.effort, ignored: self.ignored.clone() }
    }
}

/// The names of the settings that ask for something other than the default.
fn set_fields(sampling: &Sampling, names: FieldNames) -> impl Iterator<Item = &'static str> {
    let differs = |value: Option<f64>, default: f64| value.is_some_and(|value| value != default);
    let fields = [
        ("temperature", differs(sampling.temperature, 1.0)),
        ("top_p", differs(sampling.top_p, 1.0)),
        (names.max_tokens, sampling.max_tokens.is_some()),
        ("seed", sampling.seed.is_some()),
        ("presence_penalty", differs(sampling.presence_penalty, 0.0)),
        ("frequency_penalty", differs(sampling.frequency_penalty, 0.0)),
    ];
    fields.into_iter().filter_map(|(name, set)| set.then_some(name))
}
