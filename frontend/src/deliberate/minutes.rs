//! The answers that a deliberation has paid for. A step that is in the minutes is not asked again.

use std::sync::Arc;

use capitoline_proto::{Effort, Finish};
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::step::Heard;
use crate::{
    ask::{Answer, Completion, progress::Stage, report::Reply},
    dispatch::Model,
};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Minute {
    pub stage: Stage,
    pub reply: Reply,
    lineage: String,
    effort: Option<Effort>,
}

impl Minute {
    /// Unique in its deliberation.
    pub fn key(stage: Stage, seat: &str) -> String {
        format!("{stage}/{seat}")
    }

    fn replay(self) -> Heard {
        let Self { reply, lineage, effort, .. } = self;
        let answer = Answer {
            text: reply.text.unwrap_or_default(),
            finish: if reply.truncated { Finish::Length } else { Finish::Stop },
            tokens: reply.tokens.into(),
            raw_usage: reply.usage.map(|usage| usage.to_string()).unwrap_or_default(),
            ..Answer::default()
        };
        Heard {
            model: Arc::new(Model { name: reply.model.unwrap_or_default(), lineage, ..Model::default() }),
            completion: Completion { answer, effort, ..Completion::default() },
            ms: reply.ms,
            fell_back_from: reply.fell_back_from,
        }
    }
}

/// Stores a new minute, and removes those that it has made stale, by their keys.
pub type Keeper = Box<dyn Fn(Minute, Vec<String>) -> BoxFuture<'static, ()> + Send + Sync>;

#[derive(Default)]
pub struct Minutes {
    entries: Mutex<Vec<Minute>>,
    keeper: Option<Keeper>,
}

impl Minutes {
    pub fn kept(earlier: Vec<Minute>, keeper: Keeper) -> Self {
        Self { entries: Mutex::new(earlier), keeper: Some(keeper) }
    }

    pub fn take(&mut self) -> Vec<Minute> {
        std::mem::take(self.entries.get_mut())
    }

    fn find(&self, stage: Stage, seat: &str) -> Option<Minute> {
        self.entries.lock().iter().find(|minute| minute.stage == stage && minute.reply.vendor == seat).cloned()
    }

    pub(super) fn reply(&self, stage: Stage, seat: &str) -> Option<Reply> {
        self.find(stage, seat).map(|minute| minute.reply)
    }

    pub(super) fn replay(&self, stage: Stage, seat: &str) -> Option<Heard> {
        self.find(stage, seat).map(Minute::replay)
    }

    /// What later stages said in an earlier run was said without this answer, so they are asked anew.
    pub(super) async fn record(&self, stage: Stage, seat: &str, heard: &Heard) {
        let (lineage, effort) = (heard.model.lineage.clone(), heard.completion.effort);
        let minute = Minute { stage, reply: heard.reply(seat), lineage, effort };
        let stale = {
            let mut entries = self.entries.lock();
            entries.push(minute.clone());
            let later = entries.extract_if(.., |other| other.stage > stage);
            later.map(|other| Minute::key(other.stage, &other.reply.vendor)).collect()
        };
        if let Some(keep) = &self.keeper {
            keep(minute, stale).await;
        }
    }
}
