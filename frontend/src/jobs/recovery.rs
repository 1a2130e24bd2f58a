//! The jobs that a dead instance left unfinished.

use std::sync::{Arc, atomic::Ordering::Relaxed};

use super::{Event, Jobs, State, Summary, file::File, run::Run};
use crate::{auth::Auth, dispatch::Context, ids, store::jobs as table};

impl Jobs {
    /// If this instance is the writer, it takes over what dead ones left queued, and marks what they left running.
    pub async fn recover(self: &Arc<Self>, auth: &Arc<Auth>) {
        if self.desk.closing.is_cancelled() || !self.presence.try_to_be_writer() {
            return;
        }
        let (jobs, auth, instance) = (self.clone(), auth.clone(), self.presence.instance);
        let recovered = self.db.write(move |db| {
            let others = table::unfinished_of_others(db, instance)?.into_iter();
            let orphans = others.filter(|place| jobs.presence.has_died(place.instance));
            orphans.map(|place| adopt(File::open(db, place)?, &auth, instance)).collect::<Result<Vec<_>, _>>()
        });
        for (job, run) in recovered.await.unwrap_or_default() {
            if let Some(run) = run {
                self.launch(run, None);
            } else {
                tracing::warn!(job_id = job.id, project = job.project, "a job was interrupted");
                self.interrupted.fetch_add(1, Relaxed);
                self.publish(Event::of_state(job));
            }
        }
    }
}

fn adopt(mut file: File, auth: &Auth, instance: i64) -> rusqlite::Result<(Summary, Option<Run>)> {
    let why = match (file.summary.state, file.summary.prompt_stored) {
        (_, false) => "the gateway stopped, and the prompt was not stored; submit it again",
        (State::Queued, true) => match auth.restore(&file.mandate()?.badge) {
            Some(caller) => {
                file.assign(instance)?;
                let run = Run::new(&file.summary, file.place.run, Context::new(ids::new("req_"), caller));
                return Ok((file.summary, Some(run)));
            }
            None => "the gateway stopped, and the job's key has since been revoked; a retry continues it",
        },
        _ => "the gateway stopped while the job ran; a retry continues it, and reuses its answers",
    };
    file.finish(State::Interrupted, Some(why.into()), None)?;
    Ok((file.summary, None))
}
