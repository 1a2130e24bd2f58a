//! The runner's socket.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use capitoline_host::{Context, Fault, alert, cgroup::Tree, link::Listener, log, process, service, sockets};
use capitoline_proto::{Call, Failure, FrameError, Reader, Request, Writer};
use futures_util::future::join_all;
use nix::unistd::{Uid, User};
use tokio::{
    io::AsyncReadExt,
    net::{UnixStream, unix::OwnedWriteHalf},
    time::timeout,
};
use tokio_util::task::{TaskTracker, task_tracker::TaskTrackerToken};
use tracing::Instrument;

use crate::{Host, board::Board, provider::Provider, replies::Replies, sandbox, sizing};

/// How long the frontend may take to send a request, or to read the end of a call.
const PEER_TIMEOUT: Duration = Duration::from_secs(30);

struct Server {
    frontend: Uid,
    answer_limit: usize,
    board: Board,
    /// Those under way, which a request to stop waits for.
    calls: TaskTracker,
    providers: BTreeMap<String, Arc<Provider>>,
}

pub fn run(mut host: Host) -> Result<(), Fault> {
    let mut inherited = sockets::Inherited::from_env();
    log::init();
    process::become_daemon(host.up)?;
    let runner = &host.config.runner;
    if user(runner.user.as_deref(), "runner.user")? != Uid::effective() {
        return Err(Fault("this is not the user that runner.user names".into()));
    }
    let frontend = user(host.layout.frontend_user(&host.config), "runner.frontend_user")?;
    let socket = inherited.unix_or_bind(&host.layout.runner_socket())?;
    host.cgroups = Tree::take();
    sizing::report(&host);
    sandbox::sweep(&host.layout.sandboxes(&host.config));
    // One thread that lives as long as the process: a keeper takes the death of the thread that started it for ours.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().cannot("start the runtime")?;
    let served = runtime.block_on(async move {
        let (listener, stop) = (Listener::new(socket, host.up).cannot("listen")?, process::stop_signal()?);
        let server = Server::start(&host, frontend);
        service::ready();
        tokio::select! {
            () = server.clone().accept(listener) => {}
            () = stop => {}
        }
        server.calls.close();
        _ = timeout(host.config.server.drain_s.get(), server.calls.wait()).await;
        Ok(())
    });
    // Dropping the tasks would delete directories under CLIs that are still stopping. The keepers see to them.
    std::mem::forget(runtime);
    served
}

/// The user of that name or number; with neither, the one that the runner is.
fn user(name: Option<&str>, setting: &str) -> Result<Uid, Fault> {
    let Some(name) = name else { return Ok(Uid::effective()) };
    let found = User::from_name(name).cannot(format_args!("look up {setting}"))?.map(|user| user.uid);
    found.or_else(|| name.parse().ok().map(Uid::from_raw)).ok_or(Fault(format!("{setting}: there is no user {name}")))
}

impl Server {
    fn start(host: &Host, frontend: Uid) -> Arc<Self> {
        let board = Board::default();
        let providers = host.config.enabled_providers().map(|(id, settings)| {
            let provider = Arc::new(Provider::new(host, id, settings, &board));
            tokio::spawn(provider.clone().monitor());
            (id.clone(), provider)
        });
        Arc::new(Self {
            frontend,
            calls: TaskTracker::new(),
            answer_limit: host.config.limits.answer_bytes,
            providers: providers.collect(),
            board,
        })
    }

    async fn accept(self: Arc<Self>, listener: Listener) {
        loop {
            let stream = sockets::accept(|| listener.accept()).await;
            let server = self.clone();
            let under_way = self.calls.token();
            tokio::spawn(async move {
                if let Err(error) = server.connection(stream, under_way).await {
                    tracing::warn!("refused a connection: {error}");
                }
            });
        }
    }

    async fn connection(&self, stream: UnixStream, under_way: TaskTrackerToken) -> Result<(), Fault> {
        let peer = stream.peer_cred().cannot("identify the peer")?.uid();
        if peer != self.frontend.as_raw() {
            tracing::warn!(
                message_id = alert::STRANGER_REFUSED,
                "refused a connection: uid {peer} is not the frontend's (runner.frontend_user)"
            );
            return Ok(());
        }
        let (mut read, write) = stream.into_split();
        let request = timeout(PEER_TIMEOUT, Reader::request(&mut read)).await.cannot("read the request in time")?;
        let request = request.cannot("read the request")?;
        let _under_way = (request != Request::Watch).then_some(under_way);
        let work = async {
            // A failed write means that the frontend has gone, which is how it cancels.
            _ = match request {
                Request::Call(call) => {
                    let request_id: String = call.request_id.chars().take(64).collect();
                    self.call(&call, write).instrument(tracing::info_span!("call", request_id)).await
                }
                Request::Watch => self.watch(write).await,
                Request::Check => self.check(write).await,
            };
        };
        tokio::select! {
            biased;
            () = work => {}
            // Nothing more is due, so a byte ends the request as closing does.
            _ = read.read_u8() => {}
        }
        Ok(())
    }

    async fn call(&self, call: &Call, socket: OwnedWriteHalf) -> Result<(), FrameError> {
        let mut replies = Replies::new(socket, self.answer_limit);
        let result = match self.providers.get(&call.provider) {
            Some(provider) => provider.call(call, &mut replies).await,
            None => Err(Failure::Invalid("the runner has no such provider; restart it".into())),
        };
        let outcome = result.as_ref().map_or_else(Into::into, |_| "ok");
        let sent = timeout(PEER_TIMEOUT, replies.end(result)).await.unwrap_or(Err(FrameError::Closed));
        let provider = self.providers.get_key_value(&call.provider).map(|(id, _)| id);
        tracing::info!(provider, outcome, "ran a call");
        sent
    }

    async fn check(&self, socket: OwnedWriteHalf) -> Result<(), FrameError> {
        join_all(self.providers.values().map(|provider| provider.refresh(true))).await;
        let statuses = self.board.subscribe().borrow().clone();
        Writer::new(socket).send(&statuses).await
    }

    async fn watch(&self, socket: OwnedWriteHalf) -> Result<(), FrameError> {
        let (mut writer, mut statuses) = (Writer::new(socket), self.board.subscribe());
        loop {
            writer.push(&*statuses.borrow_and_update())?;
            writer.flush().await?;
            statuses.changed().await.map_err(|_| FrameError::Closed)?;
        }
    }
}
