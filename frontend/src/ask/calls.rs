//! The tool calls of an answer, held to what the request allowed. No provider is trusted to do that.

use capitoline_proto::{Delta, Finish, Prompt, ToolChoice, is_json_object};

use super::{Answer, Schema};
use crate::{error::excerpt, ids};

/// What becomes of the next piece of `answer`, or why the answer is of no use.
pub fn admit(delta: Delta, answer: &Answer, prompt: &Prompt) -> Result<Option<Delta>, String> {
    Ok(match delta {
        // The model asks again in its next turn for whatever it still needs.
        Delta::ToolCall { .. } if prompt.one_call && !answer.tool_calls.is_empty() => None,
        Delta::ToolArguments { index, .. } if index as usize >= answer.tool_calls.len() => None,
        Delta::ToolCall { name, .. } if !prompt.callable().any(|tool| tool.name == name) => {
            return Err(format!("it called {}, a tool that it was not offered", excerpt(&name, 80)));
        }
        // Some servers give no id, and the client needs one for the result.
        Delta::ToolCall { id, name } if id.is_empty() => Some(Delta::ToolCall { id: ids::new("call_"), name }),
        delta => Some(delta),
    })
}

/// A call with no arguments streams none, but clients parse them.
pub fn missing_arguments(answer: &Answer) -> Option<Delta> {
    answer.tool_calls.last().filter(|call| call.arguments.trim().is_empty())?;
    Some(Delta::ToolArguments { index: answer.tool_calls.len() as u32 - 1, json: "{}".into() })
}

/// How the whole answer ended, or why it is of no use.
pub async fn check(answer: &Answer, prompt: &Prompt) -> Result<Finish, String> {
    if answer.finish == Finish::Refusal {
        return Ok(Finish::Refusal);
    }
    for call in &answer.tool_calls {
        let broken = |why: &str| format!("the arguments of its call of {} are wrong: {why}", call.name);
        if !is_json_object(&call.arguments) {
            let cut = answer.finish == Finish::Length;
            return Err(broken(if cut { "the output limit cut them short" } else { "they are not a JSON object" }));
        }
        if let Some(tool) = prompt.tools.iter().find(|tool| tool.strict && tool.name == call.name) {
            Schema::check_once(tool.parameters.clone(), call.arguments.clone()).await.map_err(|it| broken(&it))?;
        }
    }
    match (answer.tool_calls.is_empty(), answer.finish) {
        (true, _) if prompt.tool_choice != ToolChoice::Auto => {
            Err("it made no tool call, though one was required".into())
        }
        // Clients act on the reason, and servers get it wrong both ways.
        (false, Finish::Stop) => Ok(Finish::ToolCalls),
        (true, Finish::ToolCalls) => Ok(Finish::Stop),
        (_, finish) => Ok(finish),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn an_answer_with_no_call_does_not_end_in_calls() {
        let answer = Answer { text: "done".into(), finish: Finish::ToolCalls, ..Answer::default() };
        assert_eq!(check(&answer, &Prompt::default()).await, Ok(Finish::Stop));
    }
}
