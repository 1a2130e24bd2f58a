//! The tools. Each is a type for its arguments, whose comments the calling model reads, and a line in [`ALL`].

mod ask_council;
mod ask_model;
mod asking;
mod consult;
mod generate_image;
mod list_models;
mod tool;

use capitoline_config::Config;
use futures_util::future::BoxFuture;
use rmcp::model::{self, JsonObject};
use serde_json::Value;

use tool::{Outcome, Tool, listing, structured};

use super::call::Call;
use crate::{api::wire, deliberate::consult::Request, error::ApiError};

pub const ALL: [Entry; 6] = [
    entry::<list_models::ListModels>(),
    entry::<ask_model::AskModel>(),
    entry::<ask_council::AskCouncil>(),
    entry::<generate_image::GenerateImage>(),
    entry::<Request>(),
    entry::<consult::GetConsultation>(),
];

pub struct Entry {
    pub name: &'static str,
    pub describe: fn(&Config) -> model::Tool,
    pub run: fn(&Call, JsonObject) -> BoxFuture<'_, Outcome>,
}

const fn entry<T: Tool>() -> Entry {
    Entry {
        name: T::NAME,
        describe: T::describe,
        run: |call, arguments| Box::pin(async move { parse::<T>(arguments)?.run(call).await }),
    }
}

/// By way of text, so that a bad argument is named as a bad field is on every other route.
fn parse<T: Tool>(arguments: JsonObject) -> Result<T, ApiError> {
    wire::parse(Value::Object(arguments).to_string().as_bytes())
}
