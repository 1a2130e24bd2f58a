//! The frontend's start: take the sockets, open the state, confine itself, and only then read a stranger's byte.

use std::{error::Error, path::PathBuf, process::ExitCode, sync::Arc};

use capitoline_config::{Config, Layout};
use capitoline_host::{
    Context, Fault, alert,
    confine::{self, CA_VARIABLES, Policy, Role},
    link::Dialer,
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
    names,
    notify::Notifier,
    store::{self, Opened, Presence},
};

type Outcome<T> = Result<T, Box<dyn Error>>;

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
    /// Started by `capctl up`: stop with it, and reach the runner through stdin
    #[arg(long)]
    up: bool,
    /// Look up host names for the frontend that started this process
    #[arg(long, hide = true)]
    look_up_names: bool,
}

pub fn main() -> Outcome<ExitCode> {
    let arguments = Arguments::parse();
    if arguments.look_up_names {
        return look_up_names();
    }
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
    let state = State::open(&layout, &config)?;
    let threads = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(4));
    confine(&Policy {
        role: Role::Frontend { unix_sockets: !arguments.up },
        read: CA_VARIABLES.iter().filter_map(std::env::var_os).map(PathBuf::from).collect(),
        write: [state.usage.files(), state.records.files()].concat(),
        sockets: service::sockets().chain([layout.sockets()]).collect(),
        ports: Vec::new(),
    })?;

    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(threads).enable_all().build()?;
    runtime.block_on(async {
        let stop = process::stop_signal()?.shared();
        let runner = if arguments.up { Dialer::Line } else { Dialer::Socket(layout.runner_socket()) };
        let gateway = state.start(runner, config.clone(), tokens, open).await?;
        let (usage, records) = (gateway.usage.clone(), gateway.records.clone());
        gateway.jobs.recover(&gateway.auth).await;
        tokio::spawn(gateway.jobs.clone().tend(gateway.auth.clone()));
        let drained = tokio::spawn(gateway.jobs.clone().drain_after(stop.clone()));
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

fn look_up_names() -> Outcome<ExitCode> {
    process::become_daemon(false)?;
    nix::sys::prctl::set_name(c"cap-names")?;
    let (write, sockets, ports) = Default::default();
    // The C library may ask Avahi or systemd-resolved, over a Unix socket.
    confine(&Policy { role: Role::Frontend { unix_sockets: true }, read: names::folders(), write, sockets, ports })?;
    names::serve()?;
    Ok(ExitCode::SUCCESS)
}

/// What is opened, read or started while the frontend may still reach any file.
struct State {
    usage: Opened,
    records: Opened,
    presence: Presence,
    access: Option<Access>,
    notifier: Option<Notifier>,
}

impl State {
    fn open(layout: &Layout, config: &Config) -> Outcome<Self> {
        let usage = Opened::new(&layout.usage_db(config), store::USAGE_MIGRATIONS)?;
        if layout.records_db(config) == layout.usage_db(config) {
            return Err("records.db_path and usage.db_path name the same file; give each its own".into());
        }
        let records = Opened::for_text(&layout.records_db(config), store::RECORDS_MIGRATIONS)?;
        let presence = Presence::announce(&records.beside("-lock"))?;
        let notifier = config.notify.url_file.as_deref().map(Notifier::new).transpose()?;
        Ok(Self { usage, records, presence, access: Access::new(&config.server.access)?, notifier })
    }

    async fn start(self, runner: Dialer, config: Arc<Config>, tokens: Tokens, open: bool) -> Outcome<Arc<Gateway>> {
        let (usage, records) = (self.usage.start(), self.records.start());
        let (keys, bindings) = (Keys::load(usage.clone()).await?, Bindings::load(usage.clone()).await?);
        let (access, origins) = (self.access, config.server.cors_origins.clone());
        let auth = Arc::new(Auth { keys, tokens, access, bindings, open, origins });
        let dispatcher = Arc::new(Dispatcher::start(config.clone(), runner, &usage).await?);
        let jobs = Jobs::start(config.clone(), dispatcher.clone(), records.clone(), self.presence).await;
        Ok(Arc::new(Gateway { config, auth, dispatcher, jobs, notifier: self.notifier, usage, records }))
    }
}

async fn notify(gateway: Arc<Gateway>) {
    if let Some(notifier) = &gateway.notifier {
        notifier.watch(&gateway.dispatcher, &gateway.usage).await;
    }
}

/// Landlock binds the calling thread and those that it starts, so this comes before any other thread.
fn confine(policy: &Policy) -> Result<(), Fault> {
    if let Err(missing) = confine::require_landlock() {
        // The runner runs no CLI then. The frontend stays up so that it can say why.
        tracing::warn!(message_id = alert::UNCONFINED, "running unconfined: {missing}");
        return Ok(());
    }
    policy.enforce().cannot("confine the frontend")
}
