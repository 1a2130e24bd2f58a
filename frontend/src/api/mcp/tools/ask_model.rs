//! `ask_model`.

use capitoline_config::{Config, Limits};
use capitoline_proto::Part;
use rmcp::model::{self, JsonObject};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Call, Outcome, Tool, asking, listing, structured};
use crate::{api::chat, ask::image, error::ApiError};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AskModel {
    /// A model of the kind `text`, from list_models.
    model: String,
    /// The question, with all the context that it needs.
    prompt: String,
    /// Instructions on how to answer.
    system: Option<String>,
    /// How hard to think: low, medium, high, xhigh, max or ultra. The nearest that the model has is used.
    effort: Option<String>,
    /// PNG, JPEG, WebP or GIF, for a model with vision. Paths and links are not read.
    images: Option<Vec<Picture>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected base64, a data: URL, or an object with either in `data`")]
#[schemars(inline)]
enum Picture {
    /// Base64, or a data: URL.
    Text(String),
    /// An image block. Its type is read from its bytes.
    Block { data: String },
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Answered {
    text: String,
    model: String,
    provider: String,
    /// The id that really answered, where the provider reports one.
    #[serde(skip_serializing_if = "Option::is_none")]
    cli_model_id: Option<String>,
    #[schemars(with = "JsonObject")]
    usage: chat::Usage,
    /// What to know before relying on the text.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

impl Tool for AskModel {
    const NAME: &'static str = "ask_model";

    fn describe(_: &Config) -> model::Tool {
        let description = "Asks one model one question, for a second opinion or another model's strengths. It has no \
            tools and no memory of earlier calls. Costs one model call, and takes seconds, or minutes at high effort.";
        listing::<Self>("Ask a model", description).with_output_schema::<Answered>()
    }

    async fn run(self, call: &Call) -> Outcome {
        let Self { model, prompt, system, effort, images } = self;
        if call.gateway.config.enabled_council(&model).is_some() {
            return Err(ApiError::field(
                "model",
                format!("{model} is a council, and costs several calls; use ask_council"),
            ));
        }
        let limits = &call.gateway.config.limits;
        let prompt =
            asking::prompt(system, decode(images.unwrap_or_default(), limits).await?, prompt, limits, "prompt")?;
        let completion = asking::complete(call, &model, prompt, effort.as_deref()).await?;
        let (warnings, answer) = (asking::warnings(&completion), completion.answer);
        let (provider, usage) = (completion.provider, answer.tokens.into());
        let answered =
            Answered { text: answer.text, model, provider, cli_model_id: answer.cli_model_id, usage, warnings };
        Ok(structured(&answered.text, &answered.warnings, &answered))
    }
}

async fn decode(images: Vec<Picture>, limits: &Limits) -> Result<Vec<Part>, ApiError> {
    image::check_count(images.len(), limits, "images")?;
    let mut parts = Vec::new();
    for (index, Picture::Text(data) | Picture::Block { data }) in images.into_iter().enumerate() {
        let (param, is_url) = (format!("images[{index}]"), data.contains(':'));
        parts.push(Part::Image(if is_url {
            image::from_data_url(&data, limits, &param).await?
        } else {
            image::from_base64(&data, limits, &param).await?
        }));
    }
    Ok(parts)
}
