//! `store: true`: a council that was asked as a model is kept as a finished job.

use std::sync::Arc;

use super::{
    Jobs, State, Summary,
    file::{File, Mandate},
    to_the_end,
};
use crate::{
    ask::{Audience, Completion},
    deliberate::{
        Council, Minutes,
        consult::{Quote, report_of_council},
    },
    error::ApiError,
};

pub struct Keeping {
    council: Council,
    job: Summary,
    mandate: Mandate,
}

impl Keeping {
    pub fn new(jobs: &Jobs, mut council: Council) -> Result<Self, ApiError> {
        let quote = Quote::of_conversation(&jobs.dispatcher, &council)?;
        let job = Summary::new(&council.context.caller, &quote);
        council.context.job_id = Some(job.id.clone());
        Ok(Self { job, mandate: Mandate { badge: council.context.caller.badge(), order: quote.order }, council })
    }

    pub fn ignored(&self) -> &[String] {
        &self.council.ignored
    }

    /// The client gets its answer even if it cannot be stored, and is told so.
    pub async fn run(self, jobs: &Arc<Jobs>, audience: Audience<'_>) -> Result<Completion, ApiError> {
        let Self { council, mut job, mandate } = self;
        let (minutes, bill) = (Minutes::default(), council.context.bill.clone().unwrap_or_default());
        job.start();
        let mut completion = council.run(&jobs.dispatcher, audience, Some(&minutes)).await?;
        job.charge(bill.total());
        let (report, jobs, id) = (report_of_council(&completion, &minutes), jobs.clone(), job.id.clone());
        let stored = to_the_end(async move {
            let filed = jobs.db.write(move |db| {
                let mut file = File::create(db, job, &mandate, None)?;
                file.finish(State::Done, None, Some(report))?;
                // The order holds a transcript of the conversation, which is not the conversation.
                file.summary.retryable = false;
                file.save().map(|()| file.summary)
            });
            jobs.announce_end(filed.await?).await;
            Ok(())
        });
        match (stored.await, &mut completion.council) {
            (Ok(()), Some(record)) => record.job_id = Some(id),
            (Err(error), Some(record)) => record.remark(&format!("This answer was not stored ({error}).")),
            (_, None) => {}
        }
        Ok(completion)
    }
}
