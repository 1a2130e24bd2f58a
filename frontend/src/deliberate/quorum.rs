//! A council as a model in the list: whether it could sit now, and what it could take.

use std::sync::Arc;

use capitoline_config as config;
use capitoline_config::is_model_of;
use capitoline_proto::Capabilities;

use super::seating::{Miss, Misses};
use crate::{
    auth::Caller,
    dispatch::{Dispatcher, Model},
    error::ApiError,
};

pub struct Quorum {
    pub capabilities: Capabilities,
    /// Why `min_members` seats cannot be filled.
    pub obstacle: Option<ApiError>,
}

impl Quorum {
    /// Stands where a model's provider would.
    pub const PROVIDER: &str = "capitoline";

    pub fn now(dispatcher: &Dispatcher, settings: &config::Council, caller: &Caller) -> Self {
        let (mut seated, mut empty) = (Vec::new(), Vec::new());
        for seat in &settings.seats {
            let mut misses = Misses::default();
            match misses.next(&mut seat.chain.iter(), |name| available(dispatcher, name, caller)) {
                Some(model) => seated.push(model.capabilities),
                None => empty.push(misses),
            }
        }
        let obstacle = (seated.len() < settings.min_members).then(|| {
            let (cause, needed) = (Misses::from_iter(empty).cause().1, settings.min_members);
            ApiError { message: format!("fewer than {needed} of its seats can be filled: {}", cause.message), ..cause }
        });
        let enough = |can: fn(&&Capabilities) -> bool| seated.iter().filter(can).count() >= settings.min_members;
        let (vision, schema) = (enough(|can| can.vision), enough(|can| can.schema));
        Self { capabilities: Capabilities { vision, schema, ..Capabilities::default() }, obstacle }
    }
}

/// The model called `name`, if it can serve this caller now.
pub fn available(dispatcher: &Dispatcher, name: &str, caller: &Caller) -> Result<Arc<Model>, Miss> {
    let catalog = dispatcher.catalog();
    let model = catalog.find(name).map_err(|error| Miss::new(name, error))?;
    match dispatcher.obstacle(&catalog, &model, caller) {
        Some(error) => Err(Miss::new(&model.name, error)),
        None => Ok(model),
    }
}

/// Waits for the providers of these models, if they are still starting.
pub async fn settle<'a>(dispatcher: &Dispatcher, names: impl Iterator<Item = &'a String>) {
    let names: Vec<_> = names.collect();
    dispatcher.settled(|provider| names.iter().any(|name| is_model_of(name, provider))).await;
}
