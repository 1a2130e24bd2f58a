//! Notifications: one plain-text POST, as ntfy takes, for each thing that the owner should know of.

mod news;

use std::{path::Path, time::Duration};

use capitoline_config::text;
use capitoline_host::{Context, Fault, alert, root_cause};
use reqwest::{
    Client, StatusCode, Url,
    redirect::{Action, Attempt, Policy},
};

use crate::{
    dispatch::Dispatcher,
    error::excerpt,
    names,
    store::{Db, notices},
};

const LOOK_EVERY: Duration = Duration::from_millis(500);
const RETRY_AFTER: Duration = Duration::from_secs(60);
/// From 4,096 bytes, ntfy takes a message for a file, and refuses it unless it keeps files.
const MOST_CHARACTERS: usize = 1000;

pub struct Notifier {
    client: Client,
    /// Whoever knows it can read the topic, so it is in no log and no error.
    url: Url,
}

impl Notifier {
    pub fn new(url_file: &Path) -> Result<Self, Fault> {
        let url = read_url(url_file)?;
        let builder = names::client()?.timeout(Duration::from_secs(15)).redirect(Policy::custom(keep_the_post));
        Ok(Self { client: builder.referer(false).build().cannot("set up notifications")?, url })
    }

    pub async fn send(&self, text: &str) -> Result<(), String> {
        let request = self.client.post(self.url.clone()).header("content-type", "text/plain; charset=utf-8");
        let response = request.header("title", "Capitoline").body(excerpt(text, MOST_CHARACTERS)).send().await;
        let status = response.map_err(|error| root_cause(&error.without_url()))?.status();
        if status.is_success() { Ok(()) } else { Err(format!("the server answered {status}")) }
    }

    pub async fn watch(&self, dispatcher: &Dispatcher, db: &Db) {
        let Ok(mut told) = db.read(|db| notices::all(db)).await else { return };
        loop {
            let catalog = dispatcher.catalog();
            let providers = catalog.statuses.iter().flatten().map(|status| (status, dispatcher.windows(status)));
            let mut pause = LOOK_EVERY;
            for change in news::changes(&told, providers, &dispatcher.pauses.standing(), capitoline_host::now()) {
                if let Some(text) = &change.text
                    && let Err(error) = self.send(text).await
                {
                    tracing::warn!(message_id = alert::NOTIFICATION_FAILED, "cannot send a notification: {error}");
                    pause = RETRY_AFTER;
                    break;
                }
                told.insert(change.subject.clone(), change.state.clone());
                db.note(move |db| notices::set(db, &change.subject, &change.state));
            }
            tokio::time::sleep(pause).await;
        }
    }
}

fn read_url(file: &Path) -> Result<Url, Fault> {
    let action = format!("read notify.url_file, {}", file.display());
    let text = text::read_file(file).cannot(&action)?;
    let text = text.trim();
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let alone = url.filter(|_| !text.contains(char::is_whitespace));
    alone.ok_or("it must hold one http:// or https:// URL and nothing else").cannot(&action)
}

/// Any other redirect makes it a GET, which ntfy answers with 200 and its web page.
fn keep_the_post(attempt: Attempt) -> Action {
    match attempt.status() {
        StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT => Policy::default().redirect(attempt),
        _ => attempt.stop(),
    }
}
