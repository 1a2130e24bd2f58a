//! Writing an answer in the Responses dialect, whole or as events.

use axum::response::sse;
use capitoline_proto::Delta;
use serde_json::{Value, json};

use super::{
    keeping::Keeper,
    response::{OutputItem, OutputPart, ResponseObject, Status},
};
use crate::{
    api::{
        blocks::{Block, Blocks, Change, Kind},
        errors,
        respond::{Render, typed_frame},
    },
    ask::{Completion, Event},
    error::ApiError,
};

/// An event's type, and its fields.
type Unnumbered = (String, Value);

pub struct Writer {
    response: ResponseObject,
    keeper: Option<Keeper>,
    blocks: Blocks,
    frames_sent: u64,
}

impl Writer {
    pub fn new(response: ResponseObject, keeper: Option<Keeper>) -> Self {
        Self { response, keeper, blocks: Blocks::default(), frames_sent: 0 }
    }

    /// The response is stored before the client hears that it is whole, and says so if it could not be.
    async fn finish(&mut self, completion: &Completion) {
        self.response.finish(completion);
        self.response.output = (0..self.blocks.all.len()).map(|index| self.closed_item(index)).collect();
        if let Some(keeper) = self.keeper.take() {
            self.response.settings.store = keeper.keep(&self.response).await;
        }
    }

    fn closed_item(&self, index: usize) -> OutputItem {
        let Block { kind, text } = &self.blocks.all[index];
        let cut = index + 1 == self.blocks.all.len() && matches!(self.response.status, Status::Incomplete);
        self.response.item(index, kind, Some(text), if cut { Status::Incomplete } else { Status::Completed })
    }

    fn about_response(&self, what: impl std::fmt::Display) -> Unnumbered {
        (format!("response.{what}"), json!({ "response": self.response }))
    }

    fn about_item(&self, (index, change): (usize, Change)) -> Vec<Unnumbered> {
        let Block { kind, text } = &self.blocks.all[index];
        let (stem, field, part_stem, part_index) = match kind {
            Kind::Reasoning => ("reasoning_summary_text", "text", "reasoning_summary_part", Some("summary_index")),
            Kind::Text => ("output_text", "text", "content_part", Some("content_index")),
            Kind::Refusal => ("refusal", "refusal", "content_part", Some("content_index")),
            Kind::Call { .. } => ("function_call_arguments", "arguments", "", None),
        };
        let item = |step: &str, item: OutputItem| {
            Some((format!("response.output_item.{step}"), json!({ "output_index": index, "item": item })))
        };
        let inner = |stem: &str, step: &str, field: &str, value: Value| {
            let mut fields = json!({ "item_id": self.response.item_id(index, kind), "output_index": index });
            part_index.into_iter().for_each(|name| fields[name] = 0.into());
            if stem == "output_text" {
                fields["logprobs"] = json!([]);
            }
            fields[field] = value;
            Some((format!("response.{stem}.{step}"), fields))
        };
        let part = |step, text| inner(part_stem, step, "part", json!(OutputPart::new(kind, text)?));
        let events = match change {
            Change::Open => {
                [item("added", self.response.item(index, kind, None, Status::InProgress)), part("added", ""), None]
            }
            Change::Grow(more) => [inner(stem, "delta", "delta", more.into()), None, None],
            Change::Close => {
                [inner(stem, "done", field, json!(text)), part("done", text), item("done", self.closed_item(index))]
            }
        };
        events.into_iter().flatten().collect()
    }

    fn frames(&mut self, changes: Vec<(usize, Change)>, then: Vec<Unnumbered>) -> Vec<sse::Event> {
        let events: Vec<_> = changes.into_iter().flat_map(|change| self.about_item(change)).chain(then).collect();
        let numbered = events.into_iter().map(|(kind, mut fields)| {
            fields["sequence_number"] = self.frames_sent.into();
            self.frames_sent += 1;
            typed_frame(&kind, fields)
        });
        numbered.collect()
    }
}

/// OpenAI documents the fields at the top, but its SDKs raise only on an `error` object, so it has both.
fn failure(error: &ApiError) -> Unnumbered {
    let mut fields = errors::body(error);
    for name in ["code", "message", "param"] {
        fields[name] = fields["error"][name].clone();
    }
    ("error".into(), fields)
}

impl Render for Writer {
    type Whole = ResponseObject;

    async fn whole(mut self, completion: Completion) -> ResponseObject {
        self.blocks = Blocks::of(&completion.answer);
        self.finish(&completion).await;
        self.response
    }

    fn open(&mut self) -> Vec<sse::Event> {
        self.frames(Vec::new(), vec![self.about_response("created"), self.about_response(Status::InProgress)])
    }

    fn event(&mut self, event: Event) -> Vec<sse::Event> {
        let changes = self.blocks.add(match event {
            Event::Progress(progress) => Delta::Reasoning(progress.paragraph()),
            Event::Delta(delta) => delta,
        });
        self.frames(changes, Vec::new())
    }

    async fn close(&mut self, result: Result<Completion, ApiError>) -> Vec<sse::Event> {
        match result {
            Ok(completion) => {
                let changes = self.blocks.end();
                self.finish(&completion).await;
                self.frames(changes, vec![self.about_response(self.response.status)])
            }
            Err(error) => {
                self.response.fail(&error);
                self.response.settings.store = false;
                self.frames(Vec::new(), vec![failure(&error), self.about_response(Status::Failed)])
            }
        }
    }

    /// The dialect has no empty event, and its SDKs refuse one that they do not know.
    fn heartbeat(&self) -> sse::Event {
        sse::Event::default().comment("keep-alive")
    }
}
