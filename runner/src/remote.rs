//! Calling an OpenAI-compatible server. The key is read here, and goes to that server alone.

use std::{
    error::Error,
    io,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use capitoline_config::{Provider, text};
use capitoline_host::root_cause;
use capitoline_proto::{Call, Failure, Finish, ModelInfo, Reply, State};
use futures_util::{FutureExt, Stream, StreamExt};
use http_body_util::{BodyExt, Limited};
use reqwest::{Client, NoProxy, Proxy, Response, StatusCode, Url, header, redirect};
use sse_stream::SseStream;
use tokio_util::bytes::Bytes;

use crate::{
    board::Entry,
    health::Down,
    memory::Memory,
    providers::{Action, Actions, api},
    replies::Replies,
    setup::is_proxy,
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// For a list of models, an error, or what a stream may send without adding to the answer.
const LARGEST_BODY: usize = 32 << 20;
const MOST_PAGES: usize = 100;

pub struct Remote {
    client: Client,
    chat: Url,
    key: Option<String>,
}

impl Remote {
    pub const REFUSED: &str = "the server refuses the key: put a valid one in this provider's api_key_file";

    pub async fn check(settings: &Provider, entry: &Entry, memory: &Memory) -> Result<Self, Down> {
        entry.update(|status| status.capabilities = api::CAPABILITIES);
        let base = settings.base_url.as_ref().ok_or_else(|| Down::failing("it has no base_url"))?;
        let key = settings.api_key_file.as_deref().map(read_key).transpose()?;
        let client = client(settings, key.as_deref()).map_err(|error| Down::failing(root_cause(&*error)))?;
        let (status, models) = Self::list(&client, base).await?;
        memory.list(models, true, entry);
        if settings.models.is_empty() && entry.read(|status| status.models.is_empty()) {
            let cure = "check base_url, which usually ends in /v1, or name them under `models`";
            return Err(Down::failing(format!("it lists no model (status {status}): {cure}")));
        }
        Ok(Self { client, chat: under(base, "chat/completions"), key })
    }

    /// With the last page's status. A listing that breaks off is empty, since part of one would retire the rest.
    async fn list(client: &Client, base: &Url) -> Result<(StatusCode, Vec<ModelInfo>), Down> {
        let mut models = Vec::<ModelInfo>::new();
        for _ in 0..MOST_PAGES {
            let mut url = under(base, "models");
            if let Some(last) = models.last() {
                url.query_pairs_mut().append_pair("after_id", &last.id);
            }
            let response = client.get(url).timeout(CONNECT_TIMEOUT).send().await;
            let response = response
                .map_err(|error| Down::failing(format!("cannot reach its base_url: {}", root_cause(&error))))?;
            let status = response.status();
            if status == 401 {
                return Err(Down::new(State::SignedOut, Self::REFUSED.into()));
            }
            let Some((mut page, more)) = api::models(&body(response).await) else { return Ok((status, Vec::new())) };
            // A server that pages in some other way gives its first page again.
            page.retain(|model| !models.contains(model));
            let more = more && !page.is_empty();
            models.append(&mut page);
            if !more {
                return Ok((status, models));
            }
        }
        Err(Down::failing(format!("its list of models has more than {MOST_PAGES} pages")))
    }

    pub async fn answer(&self, call: &Call, replies: &mut Replies) -> Result<Finish, Failure> {
        self.exchange(call, replies).await.map_err(|failure| match (failure, &self.key) {
            // The server's words go to the client.
            (Failure::Rejected(why), Some(key)) => Failure::Rejected(why.replace(key, "[the key]")),
            (failure, _) => failure,
        })
    }

    async fn exchange(&self, call: &Call, replies: &mut Replies) -> Result<Finish, Failure> {
        let request = self.client.post(self.chat.clone()).json(&api::request(call, &self.chat));
        let response = request.send().await.map_err(|_| Failure::Connection)?;
        if !response.status().is_success() {
            let wait = response.headers().get(header::RETRY_AFTER).and_then(|value| value.to_str().ok());
            let wait = wait.and_then(|value| api::wait_s(value, capitoline_host::now()));
            return Err(api::failure(response.status().as_u16(), wait, &body(response).await));
        }
        let noise = Arc::new(AtomicUsize::new(0));
        let mut events = SseStream::from_bytes_stream(bounded(response, noise.clone())).boxed();
        let (mut chunks, mut actions) = (api::Chunks::default(), Actions::default());
        loop {
            match replies.flushing_before(events.next()).await? {
                Some(Ok(event)) => chunks.read(event.data.as_deref().unwrap_or_default(), &mut actions),
                _ if noise.load(Ordering::Relaxed) > LARGEST_BODY => {
                    return Err(Failure::BadOutput("the server flooded its output".into()));
                }
                _ => chunks.close(&mut actions),
            }
            for action in &mut actions {
                let Action::Reply(reply) = action else { continue };
                if let Reply::End(result) = reply {
                    // Only a response that is read to its end leaves its connection for the next call.
                    tokio::spawn(tokio::time::timeout(Duration::from_secs(1), events.into_future().map(drop)));
                    return result;
                }
                noise.store(0, Ordering::Relaxed);
                replies.push(&reply).await?;
            }
        }
    }
}

/// The response's bytes, until too many have come since `noise` was last cleared.
fn bounded(response: Response, noise: Arc<AtomicUsize>) -> impl Stream<Item = io::Result<Bytes>> {
    response.bytes_stream().map(move |chunk| {
        let chunk = chunk.map_err(io::Error::other)?;
        let flooded = noise.fetch_add(chunk.len(), Ordering::Relaxed) > LARGEST_BODY;
        if flooded { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(chunk) }
    })
}

/// Empty if it broke off or is too large.
async fn body(response: Response) -> Bytes {
    let limited = Limited::new(reqwest::Body::from(response), LARGEST_BODY);
    limited.collect().await.map(|body| body.to_bytes()).unwrap_or_default()
}

fn under(base: &Url, path: &str) -> Url {
    let mut url = base.clone();
    url.set_path(&format!("{}/{path}", base.path().trim_end_matches('/')));
    url
}

fn read_key(path: &std::path::Path) -> Result<String, Down> {
    let refuse =
        |why: &dyn std::fmt::Display| Down::new(State::SignedOut, format!("api_key_file {}: {why}", path.display()));
    let text = text::read_file(path).map_err(|error| refuse(&error))?;
    let key = text.trim();
    let one_word = !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_graphic());
    one_word.then(|| key.into()).ok_or_else(|| refuse(&"it must hold the key and nothing else"))
}

fn client(settings: &Provider, key: Option<&str>) -> Result<Client, Box<dyn Error>> {
    let mut headers = header::HeaderMap::new();
    if let Some(key) = key {
        let mut bearer = header::HeaderValue::from_str(&format!("Bearer {key}"))?;
        bearer.set_sensitive(true);
        headers.insert(header::AUTHORIZATION, bearer);
    }
    let variable =
        |fits: fn(&str) -> bool| settings.env.iter().find_map(|(name, value)| value.as_deref().filter(|_| fits(name)));
    let mut builder = Client::builder().default_headers(headers).redirect(redirect::Policy::none()).no_proxy();
    if let Some(proxy) = variable(is_proxy) {
        let exempt = variable(|name| name.eq_ignore_ascii_case("NO_PROXY")).and_then(NoProxy::from_string);
        builder = builder.proxy(Proxy::all(proxy)?.no_proxy(exempt));
    } else if settings.base_url.as_ref().is_some_and(|url| url.scheme() == "http") {
        // The system's certificates take megabytes.
        builder = builder.tls_certs_only([]);
    }
    Ok(builder.connect_timeout(CONNECT_TIMEOUT).build()?)
}
