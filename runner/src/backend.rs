//! The two kinds of provider: a CLI that is run, and a server that is called.

use std::{path::PathBuf, sync::Arc};

use capitoline_config::Provider;
use capitoline_proto::{Call, Failure, Finish};

use crate::{
    Host, board::Entry, check::check, engine, health::Down, memory::Memory, pool::Pool, providers, remote::Remote,
    replies::Replies, setup::Setup,
};

/// A provider as it is configured.
pub enum Backend {
    Cli(Box<Setup>),
    Api(Box<Provider>),
}

/// A provider that has passed its check.
#[derive(Clone)]
pub enum Engine {
    Cli(Arc<Pool>),
    Api(Arc<Remote>),
}

impl Backend {
    pub fn new(host: &Host, id: &str, settings: &Provider) -> Self {
        match providers::cli(settings.kind(id)) {
            Some(cli) => Self::Cli(Box::new(Setup::new(host, id, cli, settings))),
            None => Self::Api(Box::new(settings.clone())),
        }
    }

    /// The files whose change calls for a new check, and the login files that a CLI rewrites by itself.
    pub fn files(&self) -> (Vec<PathBuf>, Vec<PathBuf>) {
        match self {
            Self::Cli(setup) => (setup.program_files(), setup.login_files()),
            Self::Api(settings) => (settings.api_key_file.iter().map(|file| file.absolute()).collect(), Vec::new()),
        }
    }

    /// If so, its checks need not back off while it is down, and a server that has just started serves at once.
    pub fn is_quick_to_check(&self) -> bool {
        matches!(self, Self::Api(_))
    }

    /// Gives what to serve from, with a note for the owner.
    pub async fn check(&self, entry: &Entry, memory: &Memory) -> Result<(Engine, String), Down> {
        Ok(match self {
            Self::Cli(setup) => {
                let (pool, note) = check(setup, entry, memory).await?;
                (Engine::Cli(pool), note)
            }
            Self::Api(settings) => {
                (Engine::Api(Arc::new(Remote::check(settings, entry, memory).await?)), String::new())
            }
        })
    }

    pub fn cure_for_refusal(&self, id: &str) -> String {
        match self {
            Self::Cli(_) => format!("the vendor refuses the login: run `capctl login {id}`"),
            Self::Api(_) => Remote::REFUSED.into(),
        }
    }
}

impl Engine {
    pub async fn answer(&self, call: &Call, replies: &mut Replies, entry: &Entry) -> Result<Finish, Failure> {
        match self {
            Self::Cli(pool) => engine::answer(pool, call, replies, entry).await,
            Self::Api(remote) => remote.answer(call, replies).await,
        }
    }

    /// Gives the number of spares that are ready.
    pub fn tend(&self) -> usize {
        if let Self::Cli(pool) = self { pool.tend() } else { 0 }
    }

    pub fn drain(&self) {
        if let Self::Cli(pool) = self {
            pool.drain();
        }
    }
}
