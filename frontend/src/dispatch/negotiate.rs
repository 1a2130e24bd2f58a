//! The one place where a request meets what a model can do. Each field is honoured, reported as ignored, or refused.

use std::sync::Arc;

use capitoline_proto::{Effort, Output, Prompt, Sampling, ToolChoice};

use super::Model;
use crate::{
    ask::{Adapted, Answer, Ask, Completion, FieldNames, Stops, tools},
    error::ApiError,
};

/// A request as one model will get it.
#[derive(Clone)]
pub struct Route {
    pub model: Arc<Model>,
    pub effort: Option<Effort>,
    pub prompt: Arc<Prompt>,
    pub schema: Option<Adapted>,
    pub stop: Stops,
    pub ignored: Vec<String>,
}

impl Route {
    pub fn negotiate(model: Arc<Model>, ask: Ask) -> Result<Self, ApiError> {
        let Ask { effort: asked, mut prompt, schema, stop, mut ignored, names, .. } = ask;
        let can = model.capabilities;
        match (model.image, prompt.output == Output::Image) {
            (true, false) => {
                return Err(ApiError::field(
                    "model",
                    format!("{} makes images; use /v1/images/generations", model.name),
                ));
            }
            (false, true) => {
                return Err(ApiError::field("model", format!("{} is a text model, and makes no images", model.name)));
            }
            _ => {}
        }
        let schema = schema.map(|schema| schema.adapt(can.schema_form, &mut prompt));
        if prompt.tool_choice != ToolChoice::Auto {
            // The answer is a call, and a provider that is given the schema would ask for JSON in its place.
            prompt.output = Output::Text;
        }
        if !can.schema && matches!(prompt.output, Output::Json(_)) {
            return Err(ApiError::field(names.schema, format!("{} takes no schema", model.name)));
        }
        if !can.vision && prompt.images().next().is_some() {
            return Err(ApiError::field(names.messages, format!("{} takes no images", model.name)));
        }
        if !can.tools {
            tools::withhold(&mut prompt, &mut ignored, &model.name)?;
        }
        if !can.sampling {
            ignored.extend(set_fields(&std::mem::take(&mut prompt.sampling), names).map(String::from));
        }
        let effort = asked.unwrap_or_default().nearest(&model.efforts);
        if asked.is_some() && effort.is_none() {
            ignored.push(names.effort.into());
        }
        Ok(Self { model, effort, prompt: Arc::new(prompt), schema, stop, ignored })
    }

    pub fn completion(&self, answer: Answer) -> Completion {
        let (provider, ignored) = (self.model.provider.clone(), self.ignored.clone());
        Completion { answer, provider, effort: self.effort, ignored, council: None }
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
