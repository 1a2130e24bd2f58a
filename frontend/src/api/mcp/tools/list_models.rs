//! `list_models`: the roster, with what cannot answer now and why.

use capitoline_config::Config;
use capitoline_proto::Effort;
use rmcp::model::{self, CallToolResult, ToolAnnotations};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Call, Outcome, Tool, listing};
use crate::roster::{self, Entry, Kind};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("properties" = {}))]
pub struct ListModels {}

#[derive(Serialize, JsonSchema)]
struct Listing {
    models: Vec<Model>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
struct Model {
    name: String,
    provider: String,
    /// text, image or council.
    #[schemars(with = "String")]
    kind: Kind,
    available: bool,
    /// Why it is not available.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[schemars(with = "Vec<String>")]
    efforts: Vec<Effort>,
    /// It can be shown images.
    vision: bool,
}

impl Tool for ListModels {
    const NAME: &'static str = "list_models";

    fn describe(_: &Config) -> model::Tool {
        let description = "Lists the models and councils that the other tools take: each one's name, provider and \
            kind, whether it can answer now, and why not. Costs nothing: no model is called.";
        listing::<Self>("List models", description)
            .with_output_schema::<Listing>()
            .with_annotations(ToolAnnotations::new().read_only(true).open_world(false))
    }

    async fn run(self, call: &Call) -> Outcome {
        let catalog = call.gateway.dispatcher.listed().await;
        let models = roster::of(&call.gateway, &catalog, &call.context.caller).into_iter().map(describe).collect();
        Ok(CallToolResult::structured(json!(Listing { models })))
    }
}

fn describe(entry: Entry) -> Model {
    Model {
        name: entry.name,
        provider: entry.provider,
        kind: entry.kind,
        available: entry.obstacle.is_none(),
        reason: entry.obstacle.map(|error| error.to_string()),
        efforts: entry.efforts,
        vision: entry.capabilities.vision,
    }
}
