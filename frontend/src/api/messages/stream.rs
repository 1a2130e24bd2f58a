//! Writing an answer in the Messages dialect, whole or as events.

use axum::response::sse;
use capitoline_proto::Delta;
use serde_json::{Value, json};

use super::{
    errors,
    response::{Ending, Message, OutputBlock, Usage},
};
use crate::{
    api::{
        blocks::{Blocks, Change, Kind},
        extension::Extension,
        respond::{Render, typed_frame},
    },
    ask::{Completion, Event},
    error::ApiError,
};

pub struct Writer {
    message: Message,
    /// A client that has not asked for thinking takes the first block for the answer.
    shows_thinking: bool,
    blocks: Blocks,
}

impl Writer {
    pub fn new(model: &str, shows_thinking: bool) -> Self {
        Self { message: Message::new(model), shows_thinking, blocks: Blocks::default() }
    }

    fn frames(&self, changes: Vec<(usize, Change)>) -> Vec<sse::Event> {
        let frame = |(index, change): (usize, Change)| match (change, &self.blocks.all[index].kind) {
            (Change::Open, kind) => {
                let block = OutputBlock::new(kind.clone(), String::new());
                typed_frame("content_block_start", json!({ "index": index, "content_block": block }))
            }
            (Change::Grow(text), kind) => {
                typed_frame("content_block_delta", json!({ "index": index, "delta": delta(kind, &text) }))
            }
            (Change::Close, _) => typed_frame("content_block_stop", json!({ "index": index })),
        };
        changes.into_iter().map(frame).collect()
    }
}

fn delta(kind: &Kind, text: &str) -> Value {
    match kind {
        Kind::Reasoning => json!({ "type": "thinking_delta", "thinking": text }),
        Kind::Text | Kind::Refusal => json!({ "type": "text_delta", "text": text }),
        Kind::Call { .. } => json!({ "type": "input_json_delta", "partial_json": text }),
    }
}

impl Render for Writer {
    type Whole = Message;

    async fn whole(mut self, completion: Completion) -> Message {
        let blocks = Blocks::of(&completion.answer).all.into_iter();
        let shown = blocks.filter(|block| self.shows_thinking || block.kind != Kind::Reasoning);
        self.message.content = shown.map(|block| OutputBlock::new(block.kind, block.text)).collect();
        self.message.ending = Ending::of(&completion.answer);
        self.message.usage = completion.answer.tokens.into();
        self.message.capitoline = Some(Extension::of(&completion));
        self.message
    }

    fn open(&mut self) -> Vec<sse::Event> {
        vec![typed_frame("message_start", json!({ "message": self.message }))]
    }

    fn event(&mut self, event: Event) -> Vec<sse::Event> {
        let delta = match event {
            Event::Progress(progress) if self.shows_thinking => Delta::Reasoning(progress.paragraph()),
            Event::Progress(progress) => return vec![typed_frame("ping", json!({ "capitoline": progress }))],
            Event::Delta(Delta::Reasoning(_)) if !self.shows_thinking => return Vec::new(),
            Event::Delta(delta) => delta,
        };
        let changes = self.blocks.add(delta);
        self.frames(changes)
    }

    async fn close(&mut self, result: Result<Completion, ApiError>) -> Vec<sse::Event> {
        let completion = match result {
            Ok(completion) => completion,
            Err(error) => return vec![typed_frame("error", errors::body(&error))],
        };
        let (changes, answer) = (self.blocks.end(), &completion.answer);
        let (usage, capitoline) = (Usage::from(answer.tokens), Extension::of(&completion));
        let last = json!({ "delta": Ending::of(answer), "usage": usage, "capitoline": capitoline });
        let mut frames = self.frames(changes);
        frames.extend([typed_frame("message_delta", last), typed_frame("message_stop", json!({}))]);
        frames
    }

    fn heartbeat(&self) -> sse::Event {
        typed_frame("ping", json!({}))
    }
}
