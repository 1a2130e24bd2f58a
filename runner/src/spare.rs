//! A process that is started ahead of its call.

use capitoline_proto::Failure;
use futures_util::FutureExt;
use tokio_util::task::AbortOnDropHandle;

use crate::{conversation::Conversation, habit::Opening};

pub struct Spare {
    /// What it is primed with. It can then serve no call that opens otherwise.
    pub opening: Option<Opening>,
    state: State,
}

enum State {
    Starting(AbortOnDropHandle<Result<Conversation, Failure>>),
    Ready(Box<Conversation>),
}

impl Spare {
    pub fn start(
        opening: Option<Opening>,
        work: impl Future<Output = Result<Conversation, Failure>> + Send + 'static,
    ) -> Self {
        Self { opening, state: State::Starting(AbortOnDropHandle::new(tokio::spawn(work))) }
    }

    pub fn is_ready(&self) -> bool {
        matches!(self.state, State::Ready(_))
    }

    /// Also notes that it has got ready.
    pub fn is_alive(&mut self) -> bool {
        if let State::Starting(task) = &mut self.state
            && task.is_finished()
        {
            let Some(Ok(Ok(conversation))) = tokio::task::unconstrained(task).now_or_never() else { return false };
            self.state = State::Ready(Box::new(conversation));
        }
        match &mut self.state {
            State::Starting(_) => true,
            State::Ready(conversation) => conversation.is_alive(),
        }
    }

    pub async fn wait(self) -> Option<Conversation> {
        match self.state {
            State::Starting(task) => task.await.ok()?.ok(),
            State::Ready(conversation) => Some(*conversation),
        }
    }
}
