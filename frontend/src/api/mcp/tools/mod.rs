//! The tools. Each is a type for its arguments, whose comments the calling model reads, and a line in [`ALL`].

mod ask_council;
mod ask_model;
mod asking;
mod consult;
mod generate_image;
mod list_models;
mod tool;

use axum::body::Bytes;
use capitoline_config::Config;
use futures_util::future::BoxFuture;
use rmcp::model;

use tool::{Outcome, Tool, listing, structured};

use super::call::Call;
use crate::{api::wire, deliberate::consult::Request};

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
    pub run: fn(&Call, Bytes) -> BoxFuture<'_, Outcome>,
}

const fn entry<T: Tool>() -> Entry {
    Entry {
        name: T::NAME,
        describe: T::describe,
        run: |call, arguments| {
            let tool = wire::parse::<T>(&arguments);
            Box::pin(async move { tool?.run(call).await })
        },
    }
}
