//! The frontend's start: take the sockets, open the state, confine itself, and only then read a stranger's byte.

use std::{error::Error, path::PathBuf, process::ExitCode, sync::Arc};

use capitoline_config::Layout;
use capitoline_host::{
    Context, Fault, alert,
    confine::{self, CA_VARIABLES, Policy, Role},
    log, process, service,
    sockets::{self, Inherited},
};
use clap::Parser;
use futures_util::FutureExt;

use crate::{
    api,
    auth::{Access, Auth, Bindings, Keys, Tokens},
    console,
    dispatch::Dispatcher,
    gateway::Gateway,
    http::{self, Listeners},
    jobs::Jobs,
    notify::Notifier,
    store::{self, Opened, Presence},
};

/// Serves Capitoline's HTTP API.
#[derive(Parser)]
#[command(name = "capitoline-frontend", version)]
pub struct Arguments {
    /// The state directory [default: $XDG_STATE_HOME/capitoline]
    #[arg(long)]
    dir: Option<PathBuf>,
    /// Serve callers on this host with no key, as `server.open` does
    #[arg(long)]
    open: bool,
    /// Started by `capctl up`: stop with it
    #[arg(long)]
    up: bool,
}

pub fn main() -> Result<ExitCode, Box<dyn Error>> {
    let arguments = Arguments::parse();
    let mut inherited = Inherited::from_env();
    log::init();
    process::become_daemon(arguments.up)?;
    let layout = Layout::new(arguments.dir.as_deref())?;
    let config = Arc::new(layout.config()?);
    let tokens = Tokens::new(|name| std::env::var(name).ok())?;
    let configured = (config.server.host, config.server.port).into();
    let listeners = Listeners {
        admin: inherited.unix_or_bind(&layout.admin_socket())?,
        public: inherited.tcp_or_bind(configured)?,
    };
    let open = arguments.open || config.server.open;
    let address = listeners.public.local_addr()?;
    if let Some((problem, cure)) = sockets::ignored_address(configured, address).filter(|_| !arguments.up) {
        tracing::warn!(message_id = alert::ADDRESS_IGNORED, "{problem}: {cure}");
    }
    if open && !address.ip().is_loopback() {
        return Err(format!("serving callers with no key needs a loopback address, not {address}").into());
    }
    let usage = Opened::new(&layout.usage_db(&config), store::USAGE_MIGRATIONS)?;
    if layout.records_db(&config) == layout.usage_db(&config) {
        return Err("records.db_path and usage.db_path name the same file; give each its own".into());
    }
    let records = Opened::for_text(&layout.records_db(&config), store::RECORDS_MIGRATIONS)?;
    let presence = Presence::announce(&records.beside("-lock"))?;
    let notify_url = config.notify.url_file.as_deref().map(Notifier::read_url).transpose()?;
    let threads = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(4));
    confine(&layout, [usage.files(), records.files()].concat())?;

    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(threads).enable_all().build()?;
    runtime.block_on(async {
        let (stop, usage, records) = (process::stop_signal()?, usage.start(), records.start());
        let (keys, bindings) = (Keys::load(usage.clone()).await?, Bindings::load(usage.clone()).await?);
        let auth = Arc::new(Auth {
            keys,
            tokens,
            access: Access::new(&config.server.access)?,
            bindings,
            open,
            origins: config.server.cors_origins.clone(),
        });
        let dispatcher = Arc::new(Dispatcher::start(config.clone(), &layout, &usage).await?);
        let jobs = Jobs::start(config.clone(), dispatcher.clone(), records.clone(), presence).await;
        jobs.recover(&auth).await;
        tokio::spawn(jobs.clone().tend(auth.clone()));
        let stop = stop.shared();
        let drained = tokio::spawn(jobs.clone().drain_after(stop.clone()));
        let notifier = notify_url.map(Notifier::new).transpose()?;
        let gateway = Arc::new(Gateway {
            config: config.clone(),
            auth,
            dispatcher,
            jobs,
            notifier,
            usage: usage.clone(),
            records: records.clone(),
        });
        tokio::spawn(notify(gateway.clone()));
        tokio::spawn(api::responses::expire(gateway.clone()));
        tracing::info!("listening on {address}");
        service::ready();
        let app = api::App::new(gateway);
        let routes = api::router(app.clone()).merge(console::router(app));
        tokio::spawn(http::serve(listeners, routes, config, stop)).await??;
        drained.await?;
        usage.settle().await;
        records.settle().await;
        Ok(ExitCode::SUCCESS)
    })
}

async fn notify(gateway: Arc<Gateway>) {
    if let Some(notifier) = &gateway.notifier {
        notifier.watch(&gateway.dispatcher, &gateway.usage).await;
    }
}

/// Landlock binds the calling thread and those that it starts, so this comes before any other thread.
fn confine(layout: &Layout, databases: Vec<PathBuf>) -> Result<(), Fault> {
    if let Err(missing) = confine::require_landlock() {
        // The runner runs no CLI then. The frontend stays up so that it can say why.
        tracing::warn!(message_id = alert::UNCONFINED, "running unconfined: {missing}");
        return Ok(());
    }
    let policy = Policy {
        role: Role::Frontend,
        read: CA_VARIABLES.iter().filter_map(std::env::var_os).map(PathBuf::from).collect(),
        write: databases,
        sockets: service::sockets().chain([layout.sockets()]).collect(),
        ports: Vec::new(),
    };
    policy.enforce().cannot("confine the frontend")
}
