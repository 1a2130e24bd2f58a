//! `generate_image`.

use capitoline_config::Config;
use rmcp::model::{self, CallToolResult, ContentBlock};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Call, Outcome, Tool, listing};
use crate::drawing::{Commission, Format};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GenerateImage {
    /// What to draw, with its style and shape.
    prompt: String,
    /// A model of the kind `image`, from list_models. By default, the first that is available.
    model: Option<String>,
    /// `png` or `jpeg`, which is much smaller. By default, as the model made it.
    #[schemars(with = "Option<String>")]
    format: Option<Format>,
}

impl Tool for GenerateImage {
    const NAME: &'static str = "generate_image";

    /// No output schema: given structured content, clients drop the image.
    fn describe(_: &Config) -> model::Tool {
        let description = "Makes one image from a description, and returns it with a line of metadata. Costs one call \
            to an image model, whose quota is far smaller than that for text, and can take a minute or more.";
        listing::<Self>("Generate an image", description)
    }

    async fn run(self, call: &Call) -> Outcome {
        let (dispatcher, context) = (&call.gateway.dispatcher, &call.context);
        let commission = Commission::new(dispatcher, &context.caller, self.prompt, self.model.as_deref(), self.format);
        let picture = commission.await?.run(dispatcher, context).await?;
        let metadata = ContentBlock::text(json!(picture).to_string());
        Ok(CallToolResult::success(vec![ContentBlock::image(picture.base64, picture.mime), metadata]))
    }
}
