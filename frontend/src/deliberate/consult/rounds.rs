//! Carrying out an order: a round of answers, and then what its mode does with them.

use capitoline_config::Seat;
use tokio::time::Instant;

use super::{Mode, Order, debate, prompts, verify};
use crate::{
    ask::{
        Audience, Completion, Sink,
        council::Lost,
        progress::Stage,
        report::{Primary, Reply, Report},
    },
    deliberate::{
        Minutes,
        brief::Brief,
        clerk::Clerk,
        quorum, seating,
        step::{JUDGE, Step, ending},
    },
    dispatch::{Context, Dispatcher},
    error::ApiError,
};

impl Order {
    /// A report may hold no usable answer. Its `tokens` are the caller's to fill in, from the context's bill.
    pub async fn run(
        &self,
        dispatcher: &Dispatcher,
        context: &Context,
        minutes: &Minutes,
        progress: Sink<'_>,
    ) -> Result<Report, ApiError> {
        let audience = Audience::of_progress(progress);
        if self.mode == Mode::Council {
            let council = self.convene(dispatcher, context.clone()).await?;
            return Ok(match council.sit(dispatcher, audience, Some(minutes)).await {
                Ok(completion) => report_of_council(&completion, minutes),
                Err((_, seats)) => Report { answers: seats.iter().map(lost).collect(), ..Report::default() },
            });
        }
        quorum::settle(dispatcher, self.models()).await;
        let (clerk, brief) =
            (Clerk::new(dispatcher, context, audience, Some(minutes)), self.opening(dispatcher.config()).await?);
        let answers = round(&clerk, Stage::Answers, self.seats.iter().map(|seat| (seat, &brief))).await;
        let mut report = Report { answers, ..Report::default() };
        let answered = report.answers.iter().filter(|answer| answer.text.is_some()).count();
        match self.mode {
            Mode::Verify => verify::conclude(&mut report, &self.claims),
            Mode::Synthesis | Mode::Debate if answered < 2 => {
                report.remark(&format!("The {} was skipped: it needs two answers, and had {answered}.", self.mode));
            }
            Mode::Synthesis => self.merge(&clerk, &mut report).await,
            Mode::Debate => self.debate(&clerk, &mut report).await,
            Mode::Fanout | Mode::Council => {}
        }
        Ok(report)
    }

    /// The seats that answered, each with its answer's text.
    fn speakers<'a>(&'a self, answers: &'a [Reply]) -> impl Iterator<Item = (&'a Seat, &'a Reply, &'a str)> {
        self.seats.iter().zip(answers).filter_map(|(seat, answer)| Some((seat, answer, answer.text.as_deref()?)))
    }

    async fn merge(&self, clerk: &Clerk<'_>, report: &mut Report) {
        let (seats, quoted): (Vec<_>, Vec<_>) =
            self.speakers(&report.answers).map(|(seat, _, text)| (seat, (seat.family.as_str(), text))).unzip();
        let (seat, brief) =
            (self.synthesizer.as_ref().unwrap_or(seats[0]), prompts::synthesis(&self.question(), &quoted));
        report.synthesis = round(clerk, Stage::Synthesis, [(seat, &Brief::new(self.ask(brief)))]).await.pop();
        match report.synthesis.as_ref().and_then(|reply| reply.error.clone()) {
            Some(error) => report.remark(&format!("The synthesis failed: {error}")),
            None => report.primary = Primary::Synthesis,
        }
    }

    async fn debate(&self, clerk: &Clerk<'_>, report: &mut Report) {
        let speakers: Vec<_> = self.speakers(&report.answers).collect();
        let labels = if self.blind {
            seating::labels(clerk.context.job_id.as_deref().unwrap_or_default(), speakers.len())
        } else {
            speakers.iter().map(|(seat, ..)| seat.family.clone()).collect()
        };
        let mut quoted: Vec<_> = labels.iter().zip(&speakers).map(|(label, (.., text))| (&**label, *text)).collect();
        // In a blind debate, the order of the seats would give the authors away.
        quoted.sort_unstable();
        let papers = speakers.iter().zip(&labels).map(|((seat, answer, _), own)| {
            let seat = Seat { chain: answer.model.iter().cloned().collect(), ..Seat::clone(seat) };
            (seat, Brief::new(self.ask(prompts::debate(&self.question(), &quoted, own))))
        });
        let papers: Vec<_> = papers.collect();
        let mut replies = round(clerk, Stage::Debate, papers.iter().map(|(seat, brief)| (seat, brief))).await;
        for (reply, label) in replies.iter_mut().zip(labels) {
            (reply.sections, reply.label) = (reply.text.as_deref().map(debate::sections), self.blind.then_some(label));
            if let Some(error) = &reply.error {
                report.remark(&format!("{} failed in the debate: {error}", reply.vendor));
            } else {
                report.primary = Primary::Debate;
            }
        }
        report.debate = Some(replies);
    }
}

/// One reply for each paper, in their order.
async fn round<'a>(
    clerk: &Clerk<'_>,
    stage: Stage,
    papers: impl IntoIterator<Item = (&'a Seat, &'a Brief)>,
) -> Vec<Reply> {
    let steps: Vec<_> = papers.into_iter().map(|(seat, brief)| Step::of_seat(stage, seat, brief)).collect();
    let started = Instant::now();
    clerk.call_roll(stage, &steps).await;
    let replies = clerk.hear_all(&steps, |at, result| {
        let (vendor, ending) = (steps[at].seat, ending(&result));
        let reply = result.map(|heard| heard.reply(vendor)).unwrap_or_else(|unheard| {
            let ((model, cause), ms) = (unheard.misses.cause(), started.elapsed().as_millis() as u64);
            Reply { ms, tokens: unheard.tokens.into(), ..failed(vendor, model, cause.message) }
        });
        (Reply { role: (stage != Stage::Answers).then(|| stage.to_string()), ..reply }, ending)
    });
    replies.await
}

fn failed(vendor: &str, model: Option<&str>, error: String) -> Reply {
    Reply { vendor: vendor.into(), model: model.map(String::from), error: Some(error), ..Reply::default() }
}

fn lost(seat: &Lost) -> Reply {
    failed(&seat.family, seat.model.as_deref(), seat.reason.clone())
}

/// Without a judge's answer, a member's stands as the synthesis, and the note says so.
pub fn report_of_council(completion: &Completion, minutes: &Minutes) -> Report {
    let record = completion.council.clone().unwrap_or_default();
    let members = record.members.iter().filter_map(|member| minutes.reply(Stage::Answers, &member.family));
    let answers: Vec<_> = members.chain(record.lost.iter().map(lost)).collect();
    let text = &completion.answer.text;
    let standing_in = || answers.iter().find(|answer| answer.text.as_ref().is_some_and(|own| text.ends_with(own)));
    let author = minutes.reply(Stage::Synthesis, JUDGE).or_else(|| standing_in().cloned());
    Report {
        primary: Primary::Synthesis,
        note: record.note.clone(),
        synthesis: author.map(|reply| Reply { role: Some(Stage::Synthesis.to_string()), ..reply }),
        answers,
        council: Some(record),
        ..Report::default()
    }
}
