//! Taking a consultation in.

use std::sync::Arc;

use rusqlite::Connection;

use super::{
    Jobs, Summary,
    file::{File, Mandate},
    run::{Run, Unstored},
    to_the_end,
};
use crate::{
    deliberate::consult::{Quote, Request},
    dispatch::Context,
    error::{ApiError, Code},
    store::jobs as table,
};

impl Jobs {
    /// What [`submit`](Self::submit) would run, and its likely cost.
    pub async fn estimate(&self, context: &Context, request: Request) -> Result<Quote, ApiError> {
        Quote::new(&self.dispatcher, context, request).await
    }

    /// The job is on the disk when this returns. A key that the project has used before gives that earlier job.
    pub async fn submit(
        self: &Arc<Self>,
        context: &Context,
        request: Request,
        idempotency_key: Option<String>,
    ) -> Result<Summary, ApiError> {
        // Before any check, which a repeated request might no longer pass.
        if let Some(key) = idempotency_key.clone() {
            let project = context.caller.project.clone();
            if let Some(earlier) = self.db.read(move |db| earlier(db, &project, &key)).await? {
                return Ok(earlier);
            }
        }
        let (name, tags) = (request.name.clone().filter(|name| !name.is_empty()), request.tags.clone());
        let prompt_stored = request.store_prompt != Some(false);
        let quote = self.estimate(context, request).await?;
        let question = quote.order.claims.first().map(|first| first.claim.as_str()).or(quote.order.prompt.as_deref());
        let summary = Summary::new(&context.caller, &quote, question.filter(|_| prompt_stored));
        let summary = Summary { name, tags: tags.unwrap_or_default(), prompt_stored, ..summary };
        let mut mandate = Mandate { badge: context.caller.badge(), order: quote.order };
        let unstored = (!prompt_stored).then(|| Unstored::take(&mut mandate.order, &self.desk)).transpose()?;
        let (jobs, context) = (self.clone(), context.clone());
        to_the_end(async move {
            let (instance, most) = (jobs.presence.instance, jobs.config.limits.unfinished_jobs);
            let filed = jobs.db.write(move |db| {
                let key = idempotency_key.as_deref();
                if let Some(earlier) = key.map_or(Ok(None), |key| earlier(db, &summary.project, key))? {
                    return Ok(Ok((earlier, None)));
                }
                if let Err(full) = has_room(db, &summary.project, most)? {
                    return Ok(Err(full));
                }
                let mut file = File::create(db, summary, &mandate, key)?;
                file.assign(instance).map(|()| Ok((file.summary, Some(file.place.run))))
            });
            let (summary, number) = filed.await??;
            if let Some(number) = number {
                jobs.launch(Run::new(&summary, number, context), unstored);
            }
            Ok(summary)
        })
        .await
    }
}

fn earlier(db: &Connection, project: &str, key: &str) -> rusqlite::Result<Option<Summary>> {
    table::find_by_key(db, project, key)?.map(|place| Ok(File::open(db, place)?.summary)).transpose()
}

pub fn has_room(db: &Connection, project: &str, most: u32) -> rusqlite::Result<Result<(), ApiError>> {
    let full = || format!("this project has {most} unfinished jobs (limits.unfinished_jobs); wait, or cancel some");
    Ok((table::count_unfinished(db, project)? < most).then_some(()).ok_or_else(|| Code::QueueFull.because(full())))
}
