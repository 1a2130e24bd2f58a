//! What the tools that ask a question share.

use capitoline_config::Limits;
use capitoline_proto::{Finish, Part, Prompt, Role};

use super::Call;
use crate::{
    ask::{self, Ask, Audience, Completion, Conversation, Event, FieldNames, council::Record},
    deliberate::Chores,
    error::{ApiError, Code},
    gateway::Plan,
};

/// `param` is the argument that held the text.
pub fn prompt(
    system: Option<String>,
    mut images: Vec<Part>,
    text: String,
    limits: &Limits,
    param: &str,
) -> Result<Prompt, ApiError> {
    let mut conversation = Conversation::default();
    conversation.instruct(system.unwrap_or_default());
    images.push(Part::Text(text));
    conversation.say(Role::User, images);
    conversation.finish(limits, param)
}

/// A refusal is an error here, so that the calling model does not take it for the answer.
pub async fn complete(call: &Call, model: &str, prompt: Prompt, effort: Option<&str>) -> Result<Completion, ApiError> {
    let names = FieldNames { messages: "images", effort: "effort", ..FieldNames::default() };
    let ask = Ask { model: model.into(), effort: ask::effort(effort, names.effort)?, prompt, names, ..Ask::default() };
    let plan = call.gateway.plan_with(call.context.clone(), ask, Chores::Never).await?;
    let completion = run_reporting(call, plan).await?;
    if completion.answer.finish == Finish::Refusal {
        let words = completion.answer.refusal().map(|words| format!(". It said: {words}")).unwrap_or_default();
        return Err(Code::VendorRejected.because(format!("{model} refused to answer; change the prompt{words}")));
    }
    Ok(completion)
}

async fn run_reporting(call: &Call, plan: Plan) -> Result<Completion, ApiError> {
    let run = |sink| async move { plan.run(Audience::of_progress(call.is_followed().then_some(&sink))).await };
    let report = |event| async move {
        if let Event::Progress(progress) = event {
            call.report_progress(&progress).await;
        }
    };
    ask::relay(run, report).await
}

pub fn warnings(completion: &Completion) -> Vec<String> {
    let cut =
        (completion.answer.finish == Finish::Length).then(|| "The answer was cut at the model's output limit.".into());
    let ignored = completion.ignored.iter().map(|name| format!("The argument `{name}` had no effect on this model."));
    cut.into_iter().chain(ignored).chain(completion.council.iter().flat_map(|record| doubts(record))).collect()
}

fn doubts(record: &Record) -> impl Iterator<Item = String> {
    let lost = record.lost.iter().map(|seat| format!("The {} seat gave no answer: {}", seat.family, seat.reason));
    let cut = record.members.iter().filter(|member| member.truncated);
    let cut = cut.map(|member| format!("The answer of {} was cut at its output limit.", member.model));
    let abstained = record.abstained.iter().map(|it| format!("{} cast no ballot: {}", it.by, it.reason));
    let dissent = record.dissent.iter().map(|dissent| {
        let author = record.members.iter().find(|member| member.label == dissent.label);
        let author = author.map_or(&dissent.label, |member| &member.model);
        format!("{} disputes the answer of {author}: {}", dissent.by, dissent.error)
    });
    record.note.iter().cloned().chain(lost).chain(cut).chain(abstained).chain(dissent)
}
