//! Cancelling, deleting and retrying.

use std::sync::Arc;

use super::{
    Event, Jobs, State, Summary,
    file::{File, Mandate},
    not_found,
    run::Run,
    submit::has_room,
    to_the_end,
};
use crate::{
    auth::Caller,
    dispatch::Context,
    error::{ApiError, Code},
    store::jobs as table,
};

impl Jobs {
    /// Stops its calls, and keeps the answers so far. A finished job stays as it is.
    pub async fn cancel(self: &Arc<Self>, caller: &Caller, id: &str) -> Result<Summary, ApiError> {
        let (jobs, id, scope) = (self.clone(), id.to_owned(), caller.scope().map(String::from));
        let (missing, why) = (not_found(&id), format!("cancelled by {}", caller.name));
        to_the_end(async move {
            let cancelled = jobs.db.write(move |db| {
                let Some(mut file) = File::find(db, &id, scope.as_deref())? else { return Ok(None) };
                let run = (!file.summary.state.is_finished()).then_some(file.place.run);
                run.map(|_| file.finish(State::Cancelled, Some(why), None)).transpose()?;
                Ok(Some((file.summary, run)))
            });
            let (job, run) = cancelled.await?.ok_or(missing)?;
            if let Some(run) = run {
                jobs.desk.dismiss(run);
                jobs.announce_end(job.clone()).await;
            }
            Ok(job)
        })
        .await
    }

    /// Stops its calls, and erases all its text.
    pub async fn delete(self: &Arc<Self>, caller: &Caller, id: &str) -> Result<(), ApiError> {
        let (jobs, missing, id, scope) = (self.clone(), not_found(id), id.to_owned(), caller.scope().map(String::from));
        to_the_end(async move {
            let deleted = jobs.db.erase(move |db| {
                let Some(file) = File::find(db, &id, scope.as_deref())? else { return Ok(None) };
                table::delete(db, file.place.seq).map(|()| Some((file.summary, file.place.run)))
            });
            let (job, run) = deleted.await?.ok_or(missing)?;
            if !job.state.is_finished() {
                jobs.desk.dismiss(run);
                jobs.publish(Event::of_deletion(job));
            }
            Ok(())
        })
        .await
    }

    /// Queues the job again, to make the calls that have no stored answer, with the rights of whoever asks for that.
    /// A job that is queued or running stays as it is.
    pub async fn retry(self: &Arc<Self>, context: &Context, id: &str) -> Result<Summary, ApiError> {
        let (jobs, missing, id, context) = (self.clone(), not_found(id), id.to_owned(), context.clone());
        to_the_end(async move {
            let (own, caller) = (jobs.clone(), context.caller.clone());
            let requeued = jobs.db.write(move |db| {
                let Some(mut file) = File::find(db, &id, caller.scope())? else { return Ok(Err(missing)) };
                if !file.summary.state.is_finished() {
                    return Ok(Ok((file.summary, None)));
                }
                let (order, caller) = (file.mandate()?.order, caller.acting_for(&file.summary.project));
                let room = has_room(db, &caller.project, own.config.limits.unfinished_jobs)?;
                if let Err(refusal) = check(&file.summary).and(order.permit(&own.dispatcher, &caller)).and(room) {
                    return Ok(Err(refusal));
                }
                file.requeue(&Mandate { badge: caller.badge(), order })?;
                file.assign(own.presence.instance).map(|()| Ok((file.summary, Some((file.place.run, caller)))))
            });
            let (job, run) = requeued.await??;
            if let Some((number, caller)) = run {
                jobs.launch(Run::new(&job, number, Context { caller: Arc::new(caller), ..context }), None);
            }
            Ok(job)
        })
        .await
    }
}

fn check(job: &Summary) -> Result<(), ApiError> {
    let why = match job {
        Summary { retryable: true, .. } => return Ok(()),
        Summary { prompt_stored: false, .. } => "its prompt was not stored",
        Summary { state: State::Done, .. } => "it has no call left to make",
        _ => "it was asked as a model, and only a transcript of its conversation is kept",
    };
    Err(Code::BadRequest.because(format!("this job cannot be retried, since {why}; submit a new one")))
}
