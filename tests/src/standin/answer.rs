//! A scripted answer as a paced stream of pieces, for a vendor's module to put into its dialect.

use std::time::Duration;

use futures_util::{Stream, StreamExt, stream};
use tokio::sync::watch;

use super::script::{Ending, Script, ToolCall};

/// The input tokens that every answer reports, cached ones included.
pub const INPUT_TOKENS: u64 = 140;
pub const CACHED_TOKENS: u64 = 40;
/// The share of the plan's shortest quota window that is used.
pub const SHORT_WINDOW_USED: f64 = 0.25;
/// The seconds until that window resets.
pub const QUOTA_RESET_S: u64 = 3600;

pub enum Piece {
    Thought(String),
    Word(String),
    Call(ToolCall),
    /// Each piece before this one counts as one output token.
    End {
        ending: Ending,
        output_tokens: usize,
    },
}

pub struct Answer {
    script: Script,
    released: watch::Receiver<bool>,
}

impl Answer {
    pub fn new(script: Script, released: watch::Receiver<bool>) -> Self {
        Self { script, released }
    }

    /// An answer that is a JSON object goes to this tool instead.
    pub fn with_json_as_call(mut self, tool: &str) -> Self {
        if self.script.calls.is_empty() && self.script.say.starts_with('{') {
            self.script.calls.push(ToolCall { name: tool.into(), arguments: self.script.say.clone() });
        }
        self
    }

    pub fn play(self) -> impl Stream<Item = Piece> + use<> {
        let Script { wait, gap, hold, .. } = self.script;
        stream::iter(pieces(self.script)).enumerate().then(move |(index, piece)| {
            let mut released = self.released.clone();
            async move {
                if hold == Some(index) {
                    drop(released.wait_for(|released| *released).await);
                }
                pause(if index == 0 { wait } else { gap }).await;
                piece
            }
        })
    }
}

fn pieces(script: Script) -> Vec<Piece> {
    let mut pieces: Vec<_> = words(&script.think).map(Piece::Thought).collect();
    if script.calls.is_empty() {
        pieces.extend(words(&script.say).map(Piece::Word));
    }
    pieces.extend(script.calls.into_iter().map(Piece::Call));
    pieces.push(Piece::End { ending: script.ending, output_tokens: pieces.len() });
    pieces
}

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split_inclusive(' ').map(String::from)
}

/// Even a sleep of zero waits for the timer's next millisecond, which would show in the benchmark.
async fn pause(duration: Duration) {
    if !duration.is_zero() {
        tokio::time::sleep(duration).await;
    }
}
