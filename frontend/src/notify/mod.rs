//! Notifications: one plain-text POST, as ntfy takes, for each thing that the owner should know of.

mod news;

use std::{path::Path, time::Duration};

use capitoline_config::text;
use capitoline_host::{Context, Fault, alert};
use reqwest::{Client, Url};

use crate::{
    dispatch::Dispatcher,
    store::{Db, notices},
};

const LOOK_EVERY: Duration = Duration::from_millis(500);
const RETRY_AFTER: Duration = Duration::from_secs(60);

pub struct Notifier {
    client: Client,
    /// Whoever knows it can read the topic, so it is in no log and no error.
    url: Url,
}

impl Notifier {
    pub fn read_url(file: &Path) -> Result<Url, Fault> {
        let action = format!("read notify.url_file, {}", file.display());
        let text = text::read_file(file).cannot(&action)?;
        let text = text.trim();
        let url =
            Url::parse(text).ok().filter(|url| url.scheme().starts_with("http") && !text.contains(char::is_whitespace));
        url.ok_or("it must hold one http:// or https:// URL and nothing else").cannot(&action)
    }

    pub fn new(url: Url) -> Result<Self, Fault> {
        let client = Client::builder().timeout(Duration::from_secs(15)).build().cannot("set up notifications")?;
        Ok(Self { client, url })
    }

    pub async fn send(&self, text: &str) -> Result<(), String> {
        let request = self.client.post(self.url.clone()).header("content-type", "text/plain; charset=utf-8");
        let response = request.header("title", "Capitoline").body(text.to_owned()).send().await;
        response
            .and_then(reqwest::Response::error_for_status)
            .map(drop)
            .map_err(|error| error.without_url().to_string())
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
