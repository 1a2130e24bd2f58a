//! `store: true`: a council that was asked as a model is kept as a job, however it ends.

use std::sync::Arc;

use capitoline_proto::Part;
use futures_util::future::OptionFuture;
use tokio::task::JoinHandle;

use super::{
    Jobs, State, Summary, crashed,
    file::{File, Mandate},
};
use crate::{
    ask::{Audience, Completion, report::Report},
    deliberate::{
        Council, Minutes,
        consult::{Quote, report_of_council, salvage},
    },
    dispatch::Bill,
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
        let question = council.ask().prompt.turns.iter().rev().find_map(|turn| {
            turn.parts.iter().find_map(|part| if let Part::Text(text) = part { Some(text.as_str()) } else { None })
        });
        let job = Summary::new(&council.context.caller, &quote, question);
        council.context.job_id = Some(job.id.clone());
        Ok(Self { job, mandate: Mandate { badge: council.context.caller.badge(), order: quote.order }, council })
    }

    pub fn ignored(&self) -> &[String] {
        &self.council.ignored
    }

    /// The client gets its answer even if it cannot be stored, and is told so.
    pub async fn run(self, jobs: &Arc<Jobs>, audience: Audience<'_>) -> Result<Completion, ApiError> {
        let Self { council, mut job, mandate } = self;
        job.start();
        let (id, bill) = (job.id.clone(), council.context.bill.clone().unwrap_or_default());
        let mut sitting = Sitting { jobs, bill, minutes: Minutes::default(), unfiled: Some((job, mandate)) };
        let result = council.run(&jobs.dispatcher, audience, Some(&sitting.minutes)).await;
        let filing = match &result {
            Ok(completion) => sitting.file(State::Done, None, Some(report_of_council(completion, &sitting.minutes))),
            Err(error) => sitting.file(State::Error, Some(error.to_string()), None),
        };
        let stored = OptionFuture::from(filing).await.and_then(Result::ok).unwrap_or_else(|| Err(crashed()));
        let mut completion = result?;
        match (stored, &mut completion.council) {
            (Ok(()), Some(record)) => record.job_id = Some(id),
            (Err(error), Some(record)) => record.remark(&format!("This answer was not stored ({error}).")),
            (_, None) => {}
        }
        Ok(completion)
    }
}

/// Nothing is written until it ends, so that a failing disk never holds the client up.
struct Sitting<'a> {
    jobs: &'a Arc<Jobs>,
    bill: Bill,
    minutes: Minutes,
    unfiled: Option<(Summary, Mandate)>,
}

type Filing = JoinHandle<Result<(), ApiError>>;

impl Sitting<'_> {
    /// Only the first call does anything. With no report, the result holds what has been paid for.
    fn file(&mut self, state: State, error: Option<String>, report: Option<Report>) -> Option<Filing> {
        let ((mut job, mandate), jobs) = (self.unfiled.take()?, self.jobs.clone());
        job.charge(self.bill.total());
        let report = report.unwrap_or_else(|| salvage::report_so_far(&job.id, &job.effective, self.minutes.take()));
        Some(self.jobs.desk.tasks.spawn(async move {
            let filed = jobs.db.write(move |db| {
                let mut file = File::create(db, job, &mandate, None)?;
                file.finish(state, error, Some(report))?;
                // The order holds a transcript of the conversation, which is not the conversation.
                file.summary.retryable = false;
                file.save().map(|()| file.summary)
            });
            jobs.announce_end(filed.await?).await;
            Ok(())
        }))
    }
}

impl Drop for Sitting<'_> {
    fn drop(&mut self) {
        self.file(State::Cancelled, Some("its client hung up".into()), None);
    }
}
