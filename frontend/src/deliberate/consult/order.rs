//! A consultation that has been checked, in a form that can be stored and run later.

use capitoline_config::{self as config, Config, Seat};
use capitoline_proto::{Effort, Prompt, Sampling};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Claim, Mode, Request, panel, prompts, request, verify};
use crate::{
    ask::{self, Ask, FieldNames, Schema},
    auth::Caller,
    deliberate::{Chores, Council, brief::Brief},
    dispatch::{Context, Dispatcher},
    error::{ApiError, excerpt},
};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Order {
    pub mode: Mode,
    pub prompt: Option<String>,
    pub system: Option<String>,
    pub claims: Vec<Claim>,
    pub schema: Option<Map<String, Value>>,
    pub(super) effort: Option<Effort>,
    pub(super) temperature: Option<f64>,
    pub(super) max_tokens: Option<u32>,
    /// One for each vendor. A council has its own.
    pub(super) seats: Vec<Seat>,
    /// With none, the first vendor that answers merges.
    pub(super) synthesizer: Option<Seat>,
    pub(super) council: Option<String>,
    pub(super) blind: bool,
}

impl Order {
    /// All but the seats. It takes the texts out of the request.
    pub(super) fn draft(request: &mut Request, config: &Config) -> Result<Self, ApiError> {
        let (mode, said) = (request.mode.unwrap_or_default(), |text: &String| !text.trim().is_empty());
        let (prompt, mut claims) = (request.prompt.take().filter(said), Vec::new());
        if mode == Mode::Verify {
            claims = request::claims(request.claims.take().unwrap_or_default(), config.limits.claims)?;
            if request.schema.is_some() {
                return Err(ApiError::field("schema", "verify has its own form of answer; leave it out"));
            }
        } else if prompt.is_none() {
            let hint = if request.claims.is_some() { "; to check claims, set mode to verify" } else { "" };
            return Err(ApiError::field("prompt", format!("it is missing or blank{hint}")));
        }
        Ok(Self {
            mode,
            prompt,
            system: request.system.take().filter(said),
            claims,
            schema: request.schema.take(),
            effort: ask::effort(request.effort.as_deref(), "effort")?,
            temperature: request.temperature,
            max_tokens: request.max_tokens.map(Into::into),
            council: (mode == Mode::Council)
                .then(|| request.council.take().unwrap_or_else(|| config::Council::DEFAULT.into())),
            blind: mode == Mode::Debate && request.blind == Some(true),
            ..Self::default()
        })
    }

    /// Whether a caller other than the one who placed it may run it.
    pub fn permit(&self, dispatcher: &Dispatcher, caller: &Caller) -> Result<(), ApiError> {
        self.council.iter().chain(self.models()).try_for_each(|name| panel::permit(dispatcher, caller, name))
    }

    pub(super) fn models(&self) -> impl Iterator<Item = &String> {
        self.seats.iter().chain(&self.synthesizer).flat_map(|seat| &seat.chain)
    }

    /// The caller's own prompt.
    pub(super) fn question(&self) -> Prompt {
        Prompt {
            system: self.system.clone().unwrap_or_default(),
            ..Prompt::of(self.prompt.clone().unwrap_or_default())
        }
    }

    /// Any prompt of this consultation, with the caller's settings.
    pub(super) fn ask(&self, prompt: Prompt) -> Ask {
        let sampling = Sampling { temperature: self.temperature, max_tokens: self.max_tokens, ..Sampling::default() };
        let names = FieldNames { messages: "prompt", effort: "effort", max_tokens: "maxTokens", schema: "schema" };
        Ask { effort: self.effort, prompt: Prompt { sampling, ..prompt }, names, ..Ask::default() }
    }

    async fn bound_question(&self, config: &Config) -> Result<Ask, ApiError> {
        let schema = match self.schema.clone().map(Value::from) {
            Some(schema) => Some(Schema::new(&schema.to_string(), &config.limits, "schema").await?),
            None => None,
        };
        Ok(Ask { schema, ..self.ask(self.question()) })
    }

    /// What each vendor is asked first.
    pub(super) async fn opening(&self, config: &Config) -> Result<Brief, ApiError> {
        if self.mode == Mode::Verify {
            let prompt = prompts::verify(&self.claims, self.prompt.as_deref(), self.system.as_deref());
            return Ok(Brief::new(self.ask(prompt)).asking_for(verify::schema()));
        }
        self.bound_question(config).await.map(Brief::new)
    }

    pub(super) async fn convene(&self, dispatcher: &Dispatcher, context: Context) -> Result<Council, ApiError> {
        let (name, config) = (self.council.as_deref().unwrap_or_default(), dispatcher.config());
        let Some(settings) = config.enabled_council(name) else {
            let problem = format!("there is no council {}; GET /v1/models lists them", excerpt(name, 64));
            return Err(ApiError::field("council", problem));
        };
        Council::convene(dispatcher, settings, context, self.bound_question(config).await?, Chores::Never).await
    }
}
