//! One process's side of one call, as a state machine.

use std::{collections::VecDeque, path::PathBuf};

use capitoline_proto::{Call, Delta, Failure, Finish, Reply, Window};
use serde::Serialize;

pub trait Session: Send {
    /// The process has started: do all that can be done before the call is known, and end with [`Action::Ready`].
    fn warm(&mut self, out: &mut Actions);

    /// Take in all of the coming call but its turns, at no cost in quota, and end with [`Action::Ready`] again.
    fn prime(&mut self, _opening: &Call, out: &mut Actions) {
        out.push(Action::Ready);
    }

    fn begin(&mut self, call: &Call, out: &mut Actions);

    fn stdout(&mut self, line: &[u8], out: &mut Actions);

    fn stderr(&mut self, _line: &[u8], _out: &mut Actions) {}

    /// What came of an [`Action::Read`].
    fn read(&mut self, _file: Option<Vec<u8>>, _out: &mut Actions) {}

    /// The process has ended. Unless this says otherwise, that was a crash.
    fn exited(&mut self, _out: &mut Actions) {}
}

#[derive(Debug, PartialEq)]
pub enum Action {
    Send(Vec<u8>),
    CloseStdin,
    /// Write a file, by its path in the call directory.
    Write(PathBuf, Vec<u8>),
    /// Read the newest file whose name starts with `prefix`, in a folder of the call directory.
    Read {
        folder: PathBuf,
        prefix: &'static str,
    },
    /// End the process with no grace. Only for a login that never refreshes.
    Kill,
    Ready,
    Reply(Reply),
    Windows(Vec<Window>),
    /// Nothing more is wanted of the process. Between [`Reply::End`] and this, it has a moment to report windows.
    Stop,
}

#[derive(Debug, Default)]
pub struct Actions(VecDeque<Action>);

impl Actions {
    pub fn push(&mut self, action: Action) {
        self.0.push_back(action);
    }

    /// Sends `message` as one line of JSON.
    pub fn send(&mut self, message: &impl Serialize) {
        match serde_json::to_vec(message) {
            Ok(mut line) => {
                line.push(b'\n');
                self.push(Action::Send(line));
            }
            Err(_) => self.end(Err(Failure::Invalid("the request cannot be written as JSON".into()))),
        }
    }

    pub fn reply(&mut self, reply: Reply) {
        self.push(Action::Reply(reply));
    }

    pub fn delta(&mut self, delta: Delta) {
        if delta.bytes() > 0 {
            self.reply(Reply::Delta(delta));
        }
    }

    /// Ends the call, and the process with it.
    pub fn end(&mut self, result: Result<Finish, Failure>) {
        self.reply(Reply::End(result));
        self.push(Action::Stop);
    }
}

impl Iterator for Actions {
    type Item = Action;

    fn next(&mut self) -> Option<Action> {
        self.0.pop_front()
    }
}
