//! The providers' statuses, as the frontend sees them.

use capitoline_host::alert;
use capitoline_proto::{ProviderStatus, State, Window};
use tokio::sync::watch;

#[derive(Clone, Default)]
pub struct Board(watch::Sender<Vec<ProviderStatus>>);

impl Board {
    pub fn add(&self, id: &str) -> Entry {
        let status = ProviderStatus { id: id.into(), ..ProviderStatus::default() };
        let index = self.0.borrow().len();
        self.0.send_modify(|statuses| statuses.push(status));
        Entry { board: self.clone(), index }
    }

    pub fn subscribe(&self) -> watch::Receiver<Vec<ProviderStatus>> {
        self.0.subscribe()
    }
}

/// One provider's place on the board.
#[derive(Clone)]
pub struct Entry {
    board: Board,
    index: usize,
}

impl Entry {
    pub fn read<T>(&self, read: impl FnOnce(&ProviderStatus) -> T) -> T {
        read(&self.board.0.borrow()[self.index])
    }

    pub fn update(&self, change: impl FnOnce(&mut ProviderStatus)) {
        self.board.0.send_if_modified(|statuses| {
            let status = &mut statuses[self.index];
            let before = status.clone();
            change(status);
            if (status.state, &status.detail) != (before.state, &before.detail) {
                log(status, before.state);
            }
            *status != before
        });
    }

    /// A report with no window says nothing new.
    pub fn report_windows(&self, windows: Vec<Window>) {
        if !windows.is_empty() {
            self.update(|status| status.windows = windows);
        }
    }
}

fn log(status: &ProviderStatus, before: State) {
    let ProviderStatus { id: provider, state, detail, .. } = status;
    let message_id = match state {
        State::Unsafe => Some(alert::PROVIDER_UNSAFE),
        State::Failing => Some(alert::PROVIDER_FAILING),
        // One that the owner has never set up is no cause for alarm.
        State::SignedOut => (before == State::Ok).then_some(alert::PROVIDER_SIGNED_OUT),
        State::Missing => (before == State::Ok).then_some(alert::PROVIDER_FAILING),
        State::Starting | State::Ok => None,
    };
    let line = format!("{provider} is {state}{}{detail}", if detail.is_empty() { "" } else { ": " });
    match message_id {
        Some(message_id) => tracing::warn!(message_id, provider, %state, "{line}"),
        None => tracing::info!(provider, %state, "{line}"),
    }
}
