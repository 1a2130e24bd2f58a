//! `ask_council`.

use capitoline_config::{Config, Council};
use rmcp::model::{self, JsonObject};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Call, Outcome, Tool, asking, listing, structured};
use crate::{
    api::chat,
    ask::council::Record,
    error::{ApiError, Code, excerpt},
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AskCouncil {
    /// The question, with all the context that it needs.
    question: String,
    /// By default, `capitoline`.
    council: Option<String>,
    /// `low` skips the ranking. The members think as hard as they are configured to, whatever this says.
    effort: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Deliberated {
    synthesis: String,
    /// Each member's answer, the ranking, and under `dissent` the errors that members found in each other's answers.
    #[schemars(with = "JsonObject")]
    council: Option<Box<Record>>,
    /// Of all the calls together.
    #[schemars(with = "JsonObject")]
    usage: chat::Usage,
    /// What to know before relying on the synthesis.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

impl Tool for AskCouncil {
    const NAME: &'static str = "ask_council";

    fn describe(config: &Config) -> model::Tool {
        let description = format!(
            "Puts one question to several models. They answer apart and rank each other's answers, and a judge writes \
             the synthesis. Use it where a wrong answer is costly, and tell the user where the members disagree: \
             agreement is not proof. Costs several model calls, and can take minutes. Councils: {}.",
            on_offer(config)
        );
        listing::<Self>("Ask a council", description).with_output_schema::<Deliberated>()
    }

    async fn run(self, call: &Call) -> Outcome {
        let config = &call.gateway.config;
        let name = self.council.as_deref().filter(|name| !name.is_empty()).unwrap_or(Council::DEFAULT);
        if config.enabled_council(name).is_none() {
            return Err(no_council(name, config));
        }
        let prompt = asking::prompt(None, Vec::new(), self.question, &config.limits, "question")?;
        let completion = asking::complete(call, name, prompt, self.effort.as_deref()).await?;
        let (warnings, answer) = (asking::warnings(&completion), completion.answer);
        let (council, usage) = (completion.council, answer.tokens.into());
        let result = Deliberated { synthesis: answer.text, council, usage, warnings };
        Ok(structured(&result.synthesis, &result.warnings, &result))
    }
}

fn no_council(name: &str, config: &Config) -> ApiError {
    let (name, councils) = (excerpt(name, 80), on_offer(config));
    Code::UnknownModel.because(format!("{name} is not a council; there are: {councils}"))
}

fn on_offer(config: &Config) -> String {
    let offers: Vec<_> =
        config.enabled_councils().map(|(name, settings)| format!("{name} ({})", cost(settings))).collect();
    if offers.is_empty() { "none".into() } else { offers.join(", ") }
}

/// With every seat filled and no call repeated.
fn cost(council: &Council) -> String {
    let (seats, unranked) = (council.seats.len(), council.seats.len() + 1);
    if council.ranking {
        format!("{} calls, or {unranked} at effort low", unranked + seats)
    } else {
        format!("{unranked} calls, with no ranking")
    }
}
