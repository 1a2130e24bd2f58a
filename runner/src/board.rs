//! The providers' statuses, as the frontend sees them.

use capitoline_proto::{ProviderStatus, Window};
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
                tracing::info!(provider = status.id, state = %status.state, "{}", status.detail);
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
