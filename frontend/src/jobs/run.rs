//! One run of a job: its wait for a slot, its calls, and its end.

use std::{panic::AssertUnwindSafe, sync::Arc, time::Duration};

use futures_util::{FutureExt, future};
use tokio::sync::OwnedSemaphorePermit;

use super::{Event, Jobs, State, Summary, crashed, desk::Desk, file::File};
use crate::{
    ask::{self, report::Report},
    deliberate::{Keeper, Minutes, consult::Order},
    dispatch::{Bill, Context},
    error::ApiError,
};

/// A job's call waits for a slot as long as it takes.
const PATIENCE: Duration = Duration::from_secs(365 * 86_400);
const STORAGE_RETRY: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Run {
    id: String,
    number: i64,
    context: Context,
    bill: Bill,
}

impl Run {
    pub fn new(job: &Summary, number: i64, context: Context) -> Self {
        Self { id: job.id.clone(), number, context, bill: Bill::from(job.spent()) }
    }
}

/// The texts of a job with `store_prompt: false`.
pub struct Unstored {
    texts: (Option<String>, Option<String>),
    _memory: OwnedSemaphorePermit,
}

impl Unstored {
    pub fn take(order: &mut Order, desk: &Desk) -> Result<Self, ApiError> {
        let memory = desk.reserve(order.prompt.iter().chain(&order.system).map(String::len).sum())?;
        Ok(Self { texts: (order.prompt.take(), order.system.take()), _memory: memory })
    }
}

impl Jobs {
    pub(super) fn launch(self: &Arc<Self>, run: Run, mut unstored: Option<Unstored>) {
        let (jobs, cancel) = (self.clone(), self.desk.enrol(run.number));
        self.desk.tasks.spawn(async move {
            let work = AssertUnwindSafe(jobs.work(&run, unstored.as_mut())).catch_unwind();
            if let Some(Err(_)) = cancel.run_until_cancelled(work).await {
                jobs.end(&run, State::Error, Some(crashed().to_string()), None).await;
            }
            jobs.desk.dismiss(run.number);
        });
    }

    async fn work(self: &Arc<Self>, run: &Run, unstored: Option<&mut Unstored>) {
        let caller = &run.context.caller;
        let turn = async {
            let slot = self.desk.slot(&caller.project).await;
            // With no runner, the whole queue would fail in moments.
            self.dispatcher.connected().await;
            slot
        };
        let _slot = tokio::select! {
            biased;
            () = self.desk.closing.cancelled() => return,
            () = caller.lapsed() => {
                let why = "its key was revoked or expired before it started";
                return self.end(run, State::Cancelled, Some(why.into()), None).await;
            }
            slot = turn => slot,
        };
        let started = self.amend(run, |file| {
            file.summary.start();
            Ok((file.mandate()?.order, file.minutes()?))
        });
        let Some((job, (mut order, earlier))) = started.await else { return };
        self.publish(Event::of_state(job.clone()));
        if let Some(unstored) = unstored {
            (order.prompt, order.system) = std::mem::take(&mut unstored.texts);
        }
        let minutes = Minutes::kept(earlier, self.keeper(run));
        // Boxed, so that a job that waits does not carry the state of one that runs.
        match Box::pin(self.deliberate(run, &job, &order, &minutes)).await {
            Ok(report) => match why_useless(&report) {
                None => self.end(run, State::Done, None, Some(report)).await,
                error => self.end(run, State::Error, error, Some(report)).await,
            },
            Err(error) => self.end(run, State::Error, Some(error.to_string()), None).await,
        }
    }

    async fn deliberate(&self, run: &Run, job: &Summary, order: &Order, minutes: &Minutes) -> Result<Report, ApiError> {
        let context = Context {
            job_id: Some(run.id.clone()),
            // It decides a council's labels, which must be those that the ballots of an earlier run used.
            deliberation_id: Some(run.id.replacen("job_", "dlb_", 1)),
            queue_wait: Some(PATIENCE),
            timeout: Some(self.config.jobs.call_timeout_s.get()),
            bill: Some(run.bill.clone()),
            secret_prompt: !job.prompt_stored,
            ..run.context.clone()
        };
        let work = |sink| async move { order.run(&self.dispatcher, &context, minutes, Some(&sink)).await };
        let announce = |event| {
            if let ask::Event::Progress(progress) = event {
                self.desk.note(run.number, progress.clone());
                self.publish(Event::of_progress(job.clone(), progress));
            }
            future::ready(())
        };
        ask::relay(work, announce).await
    }

    fn keeper(self: &Arc<Self>, run: &Run) -> Keeper {
        let (jobs, run) = (self.clone(), run.clone());
        Box::new(move |minute, stale| {
            let (jobs, run, entry) = (jobs.clone(), run.clone(), Arc::new((minute, stale)));
            Box::pin(async move {
                if jobs.amend(&run, move |file| file.add_minute(&entry.0, &entry.1)).await.is_none() {
                    jobs.desk.dismiss(run.number);
                }
            })
        })
    }

    async fn end(&self, run: &Run, state: State, error: Option<String>, report: Option<Report>) {
        let report = Arc::new(report);
        let finished = self.amend(run, move |file| file.finish(state, error.clone(), Option::clone(&report)));
        if let Some((job, ())) = finished.await {
            tracing::info!(job_id = job.id, project = job.project, mode = %job.mode, %state, "job");
            self.announce_end(job).await;
        }
    }

    /// Changes the job if it is still this run's. What has been paid for waits out a failing disk.
    async fn amend<T: Send + 'static>(
        &self,
        run: &Run,
        change: impl FnOnce(&mut File) -> rusqlite::Result<T> + Clone + Send + 'static,
    ) -> Option<(Summary, T)> {
        loop {
            let (id, number, bill, change) = (run.id.clone(), run.number, run.bill.clone(), change.clone());
            let written = self.db.write(move |db| {
                let ours = |file: &File| file.place.run == number && !file.summary.state.is_finished();
                let Some(mut file) = File::find(db, &id, None)?.filter(ours) else { return Ok(None) };
                file.summary.charge(bill.total());
                let value = change(&mut file)?;
                file.save().map(|()| Some((file.summary, value)))
            });
            match written.await {
                Ok(changed) => return changed,
                Err(_) => tokio::time::sleep(STORAGE_RETRY).await,
            }
        }
    }
}

fn why_useless(report: &Report) -> Option<String> {
    let errors = report.answers.iter().map(|answer| Some(format!("{}: {}", answer.vendor, answer.error.as_ref()?)));
    errors.collect::<Option<Vec<_>>>().map(|errors| format!("no vendor gave a usable answer. {}", errors.join("; ")))
}
