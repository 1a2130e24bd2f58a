//! A council's first stage: each seat answers alone.

use capitoline_config as config;
use capitoline_proto::Finish;

use crate::{
    ask::{
        Completion,
        council::{Lost, Member, Record},
        progress::Stage,
    },
    deliberate::{
        brief::Brief,
        clerk::Clerk,
        holdings::Holdings,
        seating::{self, Misses},
        step::{Heard, Step, ending},
    },
    error::ApiError,
};

/// One answer for each of the record's members, in the order of the seats. There is at least one.
pub async fn hear(
    clerk: &Clerk<'_>,
    seats: &[config::Seat],
    brief: &Brief,
    record: &mut Record,
) -> Result<Vec<Heard>, ApiError> {
    let holdings = Holdings::default();
    let steps: Vec<_> = seats
        .iter()
        .map(|seat| Step { holdings: Some(&holdings), ..Step::of_seat(Stage::Answers, seat, brief) })
        .collect();
    steps.iter().for_each(|step| clerk.reserve(step));
    clerk.call_roll(Stage::Answers, &steps).await;
    let results = clerk.hear_all(&steps, |_, result| {
        let ending = ending(&result);
        (result, ending)
    });
    let (mut answers, mut misses) = (Vec::new(), Vec::new());
    for (family, result) in seats.iter().map(|seat| seat.family.clone()).zip(results.await) {
        match result {
            Ok(heard) => {
                record.members.push(member(family, &heard));
                answers.push(heard);
            }
            Err(unheard) => {
                let (model, error) = unheard.misses.cause();
                let (model, tried) = (model.map(String::from), unheard.misses.listed());
                record.lost.push(Lost { family, model, reason: error.to_string(), tried });
                misses.push(unheard.misses);
            }
        }
    }
    let labels = seating::labels(&record.deliberation_id, answers.len());
    record.members.iter_mut().zip(labels).for_each(|(member, label)| member.label = label);
    if answers.is_empty() { Err(Misses::from_iter(misses).cause().1) } else { Ok(answers) }
}

fn member(family: String, heard: &Heard) -> Member {
    let Completion { answer, effort, .. } = &heard.completion;
    Member {
        family,
        model: heard.model.name.clone(),
        effort: *effort,
        label: String::new(),
        answer: answer.text.clone(),
        truncated: answer.finish == Finish::Length,
        ms: heard.ms,
        tokens: answer.tokens,
        fell_back_from: heard.fell_back_from.clone(),
    }
}
