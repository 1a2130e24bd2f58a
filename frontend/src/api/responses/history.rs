//! Recalling what a request names instead of sending: earlier turns, and items of their output.

use std::collections::HashMap;

use serde::Deserialize;

use super::{
    input::{InputItem, Placed},
    keeping, response,
};
use crate::{
    api::budget::Held,
    auth::Caller,
    error::{ApiError, Code, excerpt},
    gateway::Gateway,
    store::responses::{self, Turn, View},
};

const PREVIOUS: &str = "previous_response_id";

#[derive(Deserialize)]
struct Stored {
    output: Vec<InputItem>,
}

pub struct History<'a> {
    gateway: &'a Gateway,
    view: View,
    held: &'a mut Held,
    /// A small request can name a great deal, so what is recalled is bounded as a body is.
    bytes: usize,
    /// Of the responses that references have pointed into.
    outputs: HashMap<String, Vec<Option<InputItem>>>,
}

impl<'a> History<'a> {
    pub fn new(gateway: &'a Gateway, caller: &Caller, held: &'a mut Held) -> Self {
        Self { gateway, view: keeping::view(gateway, caller), held, bytes: 0, outputs: HashMap::new() }
    }

    /// The whole conversation, with no reference left in it.
    pub async fn before(mut self, previous: Option<String>, input: Vec<InputItem>) -> Result<Vec<Placed>, ApiError> {
        let earlier = self.chain(previous).await?.into_iter().map(|item| (item, PREVIOUS.into()));
        let own = input.into_iter().enumerate().map(|(index, item)| (item, format!("input[{index}]")));
        let mut items: Vec<Placed> = earlier.chain(own).collect();
        for (item, param) in &mut items {
            if let Some(id) = item.reference() {
                *item = self.item(id, param).await?;
            }
        }
        Ok(items)
    }

    async fn chain(&mut self, mut next: Option<String>) -> Result<Vec<InputItem>, ApiError> {
        let mut turns = Vec::new();
        while let Some(id) = next {
            let turn = self.turn(&id, PREVIOUS).await?.ok_or_else(|| unknown("response", &id, PREVIOUS))?;
            self.held.weigh_values(turn.input.as_bytes())?;
            turns.extend([parse::<Stored>(&turn.response)?.output, parse(&turn.input)?]);
            next = turn.previous_id;
        }
        Ok(turns.into_iter().rev().flatten().collect())
    }

    async fn item(&mut self, id: &str, param: &str) -> Result<InputItem, ApiError> {
        let missing = || unknown("item", id, param);
        let (home, index) = response::home_of(id).ok_or_else(missing)?;
        if !self.outputs.contains_key(&home) {
            let turn = self.turn(&home, param).await?.ok_or_else(missing)?;
            self.outputs.insert(home.clone(), parse::<Stored>(&turn.response)?.output.into_iter().map(Some).collect());
        }
        let slot = self.outputs.get_mut(&home).and_then(|output| output.get_mut(index)).ok_or_else(missing)?;
        slot.take().ok_or_else(|| ApiError::field(param, format!("{} is referred to twice", excerpt(id, 80))))
    }

    async fn turn(&mut self, id: &str, param: &str) -> Result<Option<Turn>, ApiError> {
        let (view, id, limit) = (self.view.clone(), id.to_owned(), self.gateway.config.limits.body_bytes);
        let turn = self.gateway.records.read(move |db| responses::get(db, &view, &id)).await?;
        let bytes = turn.as_ref().map_or(0, Turn::bytes);
        self.bytes += bytes;
        if self.bytes > limit {
            let message = format!("the stored conversation is over {limit} bytes (limits.body_bytes); start a new one");
            return Err(Code::TooLarge.because(message).at(param));
        }
        self.held.grow(bytes).map(|()| turn)
    }
}

fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, ApiError> {
    let damaged = |_| Code::StorageUnavailable.because("a stored response is damaged").worth_repeating(false);
    serde_json::from_str(json).map_err(damaged)
}

fn unknown(what: &str, id: &str, param: &str) -> ApiError {
    let problem = format!("the {what} {} is not stored here, or was deleted, or has expired", excerpt(id, 80));
    Code::NotFound.because(format!("{problem}; send the whole conversation in `input`, with store:false")).at(param)
}
