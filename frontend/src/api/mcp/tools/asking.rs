//! What the tools that ask a question share.

use capitoline_proto::{Finish, Prompt};

use super::Call;
use crate::{
    ask::{self, Ask, Completion, FieldNames},
    error::{ApiError, Code},
};

/// A refusal is an error here, so that the calling model does not take it for the answer.
pub async fn complete(call: &Call, model: &str, prompt: Prompt, effort: Option<&str>) -> Result<Completion, ApiError> {
    let names = FieldNames { messages: "images", effort: "effort", ..FieldNames::default() };
    let ask = Ask { model: model.into(), effort: ask::effort(effort, names.effort)?, prompt, names, ..Ask::default() };
    let completion = call.gateway.plan(call.context.clone(), ask).await?.run(None).await?;
    if completion.answer.finish == Finish::Refusal {
        let words = completion.answer.refusal().map(|words| format!(". It said: {words}")).unwrap_or_default();
        return Err(Code::VendorRejected.because(format!("{model} refused to answer; change the prompt{words}")));
    }
    Ok(completion)
}

pub fn warnings(completion: &Completion) -> Vec<String> {
    let cut =
        (completion.answer.finish == Finish::Length).then(|| "The answer was cut at the model's output limit.".into());
    let ignored = completion.ignored.iter().map(|name| format!("The argument `{name}` had no effect on this model."));
    cut.into_iter().chain(ignored).collect()
}
