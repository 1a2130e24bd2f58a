//! Storing a turn, and removing it when it has expired.

use std::{sync::Arc, time::Duration};

use serde_json::json;

use super::{input::InputItem, response::ResponseObject};
use crate::{
    auth::Caller,
    error::{ApiError, Code},
    gateway::Gateway,
    store::responses::{self, Turn, View},
};

const SWEEP_EVERY: Duration = Duration::from_secs(3600);

/// A turn that waits for its response.
pub struct Keeper {
    gateway: Arc<Gateway>,
    project: String,
    input: String,
}

impl Keeper {
    /// A full project is refused before anything is spent. Failing storage is not: the response will say so.
    pub async fn new(gateway: &Arc<Gateway>, caller: &Caller, input: &[InputItem]) -> Result<Self, ApiError> {
        let (project, input) = (caller.project.clone(), serde_json::to_string(input).expect("its keys are strings"));
        let (asker, bytes, limit) = (project.clone(), input.len(), gateway.config.limits.stored_responses_bytes);
        if gateway.records.read(move |db| responses::has_room(db, &asker, bytes, limit)).await == Ok(false) {
            let problem = format!("this project may store {limit} bytes of responses (limits.stored_responses_bytes)");
            return Err(ApiError::field("store", format!("{problem}; send store:false, or delete some")));
        }
        Ok(Self { gateway: gateway.clone(), project, input })
    }

    /// Whether it is stored.
    pub async fn keep(self, response: &ResponseObject) -> bool {
        let Self { gateway, project, input } = self;
        let (id, previous_id) = (response.id.clone(), response.settings.previous_response_id.clone());
        let turn = Turn { previous_id, input, response: json!(response).to_string() };
        let limit = gateway.config.limits.stored_responses_bytes;
        let stored = gateway.records.write_unsynced(move |db| {
            let fits = responses::has_room(db, &project, turn.bytes(), limit)?;
            fits.then(|| responses::insert(db, &id, &project, capitoline_host::now_ms(), turn)).transpose()
        });
        matches!(stored.await, Ok(Some(())))
    }
}

/// Whether there was such a response. A council's job holds the same text, so it goes too.
pub async fn erase(gateway: &Gateway, caller: &Caller, id: &str) -> Result<bool, ApiError> {
    let (view, id) = (view(gateway, caller), id.to_owned());
    let (seen, wanted) = (view.clone(), id.clone());
    if let Some(job) = gateway.records.read(move |db| responses::job_of(db, &seen, &wanted)).await? {
        let deleted = gateway.jobs.delete(caller, &job).await;
        deleted.or_else(|error| if error.code == Code::NotFound { Ok(()) } else { Err(error) })?;
    }
    gateway.records.erase(move |db| responses::delete(db, &view, &id)).await
}

pub fn view(gateway: &Gateway, caller: &Caller) -> View {
    View { project: caller.scope().map(String::from), since_ms: oldest_kept_ms(gateway) }
}

fn oldest_kept_ms(gateway: &Gateway) -> i64 {
    capitoline_host::now_ms() - gateway.config.limits.stored_responses_s.get().as_millis() as i64
}

/// Runs for as long as the frontend does.
pub async fn expire(gateway: Arc<Gateway>) {
    loop {
        let before_ms = oldest_kept_ms(&gateway);
        // A failure is logged, and the next sweep tries again.
        _ = gateway.records.erase(move |db| responses::expire(db, before_ms)).await;
        tokio::time::sleep(SWEEP_EVERY.min(gateway.config.limits.stored_responses_s.get())).await;
    }
}
