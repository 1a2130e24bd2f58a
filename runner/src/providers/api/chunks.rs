//! A compatible server's stream.

use capitoline_proto::{Delta, Failure, Finish, Reply, Tokens};
use serde_json::Value;

use super::failure::classify;
use crate::providers::Actions;

#[derive(Default)]
pub struct Chunks {
    started: bool,
    refused: bool,
    finish: Option<Finish>,
    /// The server's index and id of each tool call so far.
    calls: Vec<(Value, Value)>,
}

impl Chunks {
    /// Takes one event's data.
    pub fn read(&mut self, data: &str, out: &mut Actions) {
        match (data.trim(), serde_json::from_str::<Value>(data)) {
            ("", _) => {}
            ("[DONE]", _) => self.close(out),
            (_, Ok(chunk)) if chunk["error"].is_null() => self.chunk(&chunk, out),
            (_, Ok(chunk)) => {
                let status = chunk["error"]["code"].as_u64().and_then(|code| code.try_into().ok());
                out.end(Err(classify(status.filter(|&code| code >= 400).unwrap_or(500), None, &chunk["error"])));
            }
            (_, Err(_)) => out.end(Err(Failure::BadOutput("the server sent an event that is not JSON".into()))),
        }
    }

    /// The stream has ended. Only a finish reason shows that the answer is whole.
    pub fn close(&self, out: &mut Actions) {
        out.end(match self.finish {
            Some(_) if self.refused => Ok(Finish::Refusal),
            Some(Finish::Stop) if !self.calls.is_empty() => Ok(Finish::ToolCalls),
            Some(finish) => Ok(finish),
            None if self.started => Err(Failure::Cut),
            None => Err(Failure::BadOutput("the server sent no stream of chat chunks".into())),
        });
    }

    fn chunk(&mut self, chunk: &Value, out: &mut Actions) {
        if !std::mem::replace(&mut self.started, true)
            && let Some(model) = chunk["model"].as_str().filter(|model| !model.is_empty())
        {
            out.reply(Reply::Model(model.into()));
        }
        let (choice, delta) = (&chunk["choices"][0], &chunk["choices"][0]["delta"]);
        let reasoning = delta["reasoning_content"].as_str().or(delta["reasoning"].as_str());
        out.delta(Delta::Reasoning(reasoning.unwrap_or_default().into()));
        content(&delta["content"], out);
        self.refused |= !text(&delta["refusal"]).is_empty();
        out.delta(Delta::Refusal(text(&delta["refusal"])));
        delta["tool_calls"].as_array().into_iter().flatten().for_each(|call| self.tool_call(call, out));
        if chunk["usage"].is_object() {
            out.reply(Reply::Usage { tokens: tokens(&chunk["usage"]), raw: chunk["usage"].to_string() });
        }
        match choice["finish_reason"].as_str() {
            None | Some("") => {}
            Some("length" | "model_length" | "repetition") => self.finish = Some(Finish::Length),
            Some("content_filter") => self.finish = Some(Finish::Refusal),
            Some("abort" | "aborted") => out.end(Err(Failure::Cut)),
            Some("error" | "insufficient_system_resource") => out.end(Err(Failure::Vendor { retry_after_s: None })),
            Some(_) => self.finish = Some(Finish::Stop),
        }
    }

    /// Some servers give every call the same index, or none, so a new id opens a call too.
    fn tool_call(&mut self, call: &Value, out: &mut Actions) {
        let continues = |(index, id): &(Value, Value)| {
            *index == call["index"] && (text(&call["id"]).is_empty() || *id == call["id"])
        };
        let index = self.calls.iter().rposition(continues).unwrap_or_else(|| {
            // Even one with no id or name takes its place in the count.
            out.reply(Reply::Delta(Delta::ToolCall { id: text(&call["id"]), name: text(&call["function"]["name"]) }));
            self.calls.push((call["index"].clone(), call["id"].clone()));
            self.calls.len() - 1
        });
        // Some servers give the object itself.
        let arguments = &call["function"]["arguments"];
        let json = if arguments.is_object() { arguments.to_string() } else { text(arguments) };
        out.delta(Delta::ToolArguments { index: index as u32, json });
    }
}

/// Mistral's thinking models give a list of parts in place of a string.
fn content(content: &Value, out: &mut Actions) {
    out.delta(Delta::Text(text(content)));
    for part in content.as_array().into_iter().flatten() {
        let thoughts = part["thinking"].as_array().into_iter().flatten();
        out.delta(Delta::Reasoning(thoughts.map(|thought| text(&thought["text"])).collect()));
        out.delta(Delta::Text(text(&part["text"])));
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

fn tokens(usage: &Value) -> Tokens {
    let count = |pointer| usage.pointer(pointer).and_then(Value::as_u64).unwrap_or(0);
    let (input, completion) = (count("/prompt_tokens"), count("/completion_tokens"));
    let cached = count("/prompt_tokens_details/cached_tokens");
    // OpenAI counts reasoning inside the completion. Gemini shows it only in the total.
    match count("/total_tokens").saturating_sub(input.saturating_add(completion)) {
        0 => {
            let reasoning = count("/completion_tokens_details/reasoning_tokens").min(completion);
            Tokens { input, cached, output: completion - reasoning, reasoning }
        }
        reasoning => Tokens { input, cached, output: completion, reasoning },
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::providers::Action;

    /// What comes of a stream of one chunk.
    fn replies(choice: &Value) -> Vec<Reply> {
        let (mut chunks, mut out) = (Chunks::default(), Actions::default());
        chunks.read(&json!({ "choices": [choice] }).to_string(), &mut out);
        chunks.close(&mut out);
        out.map_while(|action| if let Action::Reply(reply) = action { Some(reply) } else { None }).collect()
    }

    #[test]
    fn an_answer_that_the_server_gave_up_on_is_not_whole() {
        for (reason, ending) in [
            ("abort", Err(Failure::Cut)),
            ("insufficient_system_resource", Err(Failure::Vendor { retry_after_s: None })),
            ("model_length", Ok(Finish::Length)),
            ("repetition", Ok(Finish::Length)),
            ("eos", Ok(Finish::Stop)),
        ] {
            assert_eq!(replies(&json!({ "finish_reason": reason })), [Reply::End(ending)], "{reason}");
        }
    }

    #[test]
    fn the_chunk_that_fails_an_answer_still_has_its_tokens_counted() {
        let (chunk, mut out) = (r#"{"choices":[{"finish_reason":"error"}],"usage":{}}"#, Actions::default());
        Chunks::default().read(chunk, &mut out);
        assert!(matches!(out.next(), Some(Action::Reply(Reply::Usage { .. }))));
    }

    #[test]
    fn neither_text_in_parts_nor_arguments_as_an_object_are_lost() {
        let delta = json!({
            "content": [{ "type": "thinking", "thinking": [{ "text": "hm" }] }, { "type": "text", "text": "So" }],
            "tool_calls": [{ "id": "c", "function": { "name": "f", "arguments": { "a": 1 } } }],
        });
        let expected = [
            Delta::Reasoning("hm".into()),
            Delta::Text("So".into()),
            Delta::ToolCall { id: "c".into(), name: "f".into() },
            Delta::ToolArguments { index: 0, json: r#"{"a":1}"#.into() },
        ];
        assert_eq!(replies(&json!({ "delta": delta }))[..4], expected.map(Reply::Delta));
    }

    #[test]
    fn reasoning_is_counted_once_however_it_is_reported() {
        let expected = Tokens { input: 10, cached: 0, output: 3, reasoning: 4 };
        let details = json!({ "reasoning_tokens": 4 });
        let inside = json!({ "prompt_tokens": 10, "completion_tokens": 7, "total_tokens": 17, "completion_tokens_details": details });
        assert_eq!(tokens(&inside), expected);
        assert_eq!(tokens(&json!({ "prompt_tokens": 10, "completion_tokens": 3, "total_tokens": 17 })), expected);
    }
}
