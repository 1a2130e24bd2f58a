//! Joins a dialect's state machine to its process.

use std::time::Duration;

use capitoline_proto::{Call, Failure, Reply, Window};
use tokio::time::{Instant, timeout_at};

use crate::{
    providers::{Action, Actions, Binding, Dialect, Printed, Question, Session, Site},
    sandbox::{CallDir, Heard, Process, Sandbox},
};

/// How much a CLI may print without getting any further.
const NOISE: usize = 128 << 20;
/// Short lines cost time out of proportion to their bytes.
const LEAST_LINE_COST: usize = 1024;
/// How long a CLI may take to get ready, or to answer a question about itself.
pub const START_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Conversation {
    process: Process,
    session: Box<dyn Session>,
    actions: Actions,
    noise: Noise,
    exited: bool,
    /// The process has printed something since it was given the call.
    responded: bool,
}

pub enum Event {
    Ready,
    Reply(Reply),
    Windows(Vec<Window>),
    Stop,
}

impl Conversation {
    /// Starts a process, and waits until it is ready for a call.
    pub async fn start(
        sandbox: &Sandbox,
        site: &Site,
        dialect: &dyn Dialect,
        binding: &Binding,
    ) -> Result<Self, Failure> {
        let cannot_start = |error| {
            tracing::error!("cannot start {}: {error}", sandbox.program.display());
            Failure::Crashed
        };
        let dir = CallDir::new(&sandbox.root).map_err(cannot_start)?;
        let (launch, mut session) = dialect.start(site, dir.path(), binding);
        let process = sandbox.spawn(dir, launch).await.map_err(cannot_start)?;
        let mut actions = Actions::default();
        session.warm(&mut actions);
        let mut conversation = Self { process, session, actions, noise: Noise(0), exited: false, responded: false };
        let ready = conversation.ready().await;
        if let Err(failure) = &ready {
            // It has seen no client's text yet, so its stderr is safe to log.
            let (failure, stderr): (&str, _) = (failure.into(), conversation.process.stderr_tail());
            tracing::warn!(failure, ?stderr, "{} did not get ready", sandbox.program.display());
        }
        ready.map(|()| conversation)
    }

    /// Gives it a call's opening, and waits until it is ready for the turns.
    pub async fn prime(&mut self, opening: &Call) -> Result<(), Failure> {
        self.session.prime(opening, &mut self.actions);
        self.ready().await
    }

    async fn ready(&mut self) -> Result<(), Failure> {
        let deadline = Instant::now() + START_TIMEOUT;
        loop {
            match timeout_at(deadline, self.next()).await.map_err(|_| Failure::Timeout)? {
                Event::Ready => return Ok(()),
                Event::Reply(Reply::End(result)) => return Err(result.err().unwrap_or(Failure::Crashed)),
                _ => {}
            }
        }
    }

    pub fn is_alive(&mut self) -> bool {
        self.process.is_alive()
    }

    pub fn responded(&self) -> bool {
        self.responded
    }

    pub fn begin(&mut self, call: &Call) {
        self.responded = false;
        self.session.begin(call, &mut self.actions);
    }

    /// Cancel safe.
    pub async fn next(&mut self) -> Event {
        loop {
            while let Some(action) = self.actions.next() {
                if let Some(event) = self.perform(action) {
                    return event;
                }
            }
            if self.exited {
                self.actions.end(Err(Failure::Crashed));
            } else {
                let heard = self.process.listen().await;
                self.hear(heard);
            }
        }
    }

    fn perform(&mut self, action: Action) -> Option<Event> {
        self.noise = Noise(0);
        match action {
            Action::Send(bytes) => self.process.send(bytes),
            Action::CloseStdin => self.process.close_stdin(),
            Action::Kill => self.process.kill(),
            Action::Write(path, content) => {
                if let Err(error) = self.process.dir().and_then(|dir| dir.write(&path, &content)) {
                    tracing::error!("cannot write {} in a call directory: {error}", path.display());
                    // What was to follow counts on the file.
                    self.actions = Actions::default();
                    self.actions.end(Err(Failure::Crashed));
                }
            }
            Action::Read { folder, prefix } => {
                let file = self.process.dir().and_then(|dir| dir.read_newest(&folder, prefix));
                // An error holds no name, which the model may have chosen.
                let file = file.inspect_err(|error| tracing::warn!("cannot read what a call made: {error}"));
                self.session.read(file.ok(), &mut self.actions);
            }
            Action::Ready => return Some(Event::Ready),
            Action::Reply(reply) => return Some(Event::Reply(reply)),
            Action::Windows(windows) => return Some(Event::Windows(windows)),
            Action::Stop => return Some(Event::Stop),
        }
        None
    }

    fn hear(&mut self, heard: Heard) {
        match self.noise.weigh(heard) {
            Heard::Stdout(line) => {
                self.responded = true;
                self.session.stdout(&line, &mut self.actions);
            }
            Heard::Stderr(line) => self.session.stderr(&line, &mut self.actions),
            Heard::Flood => self.actions.end(Err(Failure::BadOutput("the CLI flooded its output".into()))),
            Heard::Exit { .. } => {
                self.exited = true;
                self.session.exited(&mut self.actions);
            }
        }
    }
}

struct Noise(usize);

impl Noise {
    fn weigh(&mut self, heard: Heard) -> Heard {
        if let Heard::Stdout(line) | Heard::Stderr(line) = &heard {
            self.0 += line.len().max(LEAST_LINE_COST);
        }
        if self.0 > NOISE { Heard::Flood } else { heard }
    }
}

/// Runs a question to its end. An error says what went wrong, for the owner.
pub async fn ask(sandbox: &Sandbox, dir: CallDir, question: Question) -> Result<Printed, String> {
    let mut process = sandbox.spawn(dir, question.launch).await.map_err(|error| format!("cannot start it: {error}"))?;
    process.send(question.input);
    if question.until.is_none() {
        process.close_stdin();
    }
    let (mut stdout, mut noise) = (String::new(), Noise(0));
    let success = loop {
        match noise.weigh(process.listen().await) {
            Heard::Stdout(line) => {
                stdout.extend([&String::from_utf8_lossy(&line), "\n"]);
                if question.until.is_some_and(|done| done(&line)) {
                    break true;
                }
            }
            Heard::Stderr(_) => {}
            Heard::Flood => return Err("it floods its output".into()),
            Heard::Exit { success } => break success,
        }
    };
    Ok(Printed { success, stdout, stderr: process.stderr_tail() })
}
