//! The lockdown proof. An update can switch a CLI's tools on without a word, so before a new binary, set of flags or
//! catalog serves anyone, it runs against a listener of ours, and what it sends is read.

mod listener;
mod verdict;

use std::{collections::BTreeMap, io, path::Path, sync::Arc};

use capitoline_proto::{Call, Effort, Prompt, Reply, State};
use futures_util::{StreamExt, TryStreamExt, stream};
use sha2::{Digest, Sha256};
use tokio::{
    sync::{Semaphore, oneshot},
    time::timeout,
};
use url::Url;

use listener::Listener;
use verdict::{PLANTED, Verdict};

use crate::{
    board::Entry,
    conversation::{Event, START_TIMEOUT},
    health::Down,
    installation::Installation,
    memory::Memory,
    pool::Recipe,
    providers::{Rehearsal, Site, Survey},
    sandbox::CallDir,
    setup::{Setup, is_proxy},
    stamp::Stamp,
};

const PLANTED_FILE: &str = "planted.txt";
const AT_ONCE: usize = 2;

struct Proof<'a> {
    setup: &'a Setup,
    installation: &'a Installation,
    survey: &'a Survey,
    rehearsal: Rehearsal,
}

pub async fn prove(
    setup: &Setup,
    installation: &Installation,
    survey: &Survey,
    entry: &Entry,
    memory: &Memory,
) -> Result<(), Down> {
    let Some(rehearsal) = setup.cli.rehearsal() else { return Ok(()) };
    let listed: Vec<String> = entry.read(|status| status.models.iter().map(|model| model.id.clone()).collect());
    let configured =
        setup.settings.models.values().map(|model| model.cli_model.to_string()).filter(|id| !id.contains('*'));
    let mut models: Vec<String> = listed.into_iter().chain(configured).collect();
    let proof = Proof { setup, installation, survey, rehearsal };
    let digest = proof.digest(&models)?;
    if memory.is_proven(&digest) {
        return Ok(());
    }
    if models.is_empty() {
        return Err(Down::failing("it lists no model"));
    }
    if !proof.rehearsal.every_model {
        models.truncate(1);
    }
    stream::iter(models).map(|model| proof.run(model)).buffer_unordered(AT_ONCE).try_collect::<()>().await?;
    tracing::info!(provider = setup.id, "the lockdown proof passed");
    memory.proven(digest);
    Ok(())
}

impl Proof<'_> {
    /// Of all that decides what the CLI offers: the binary, how it is started, and its models.
    fn digest(&self, models: &[String]) -> Result<String, Down> {
        let nowhere = Path::new("/nonexistent");
        let (launch, _) = self.survey.dialect.start(&self.site(nowhere, None)?, nowhere, &Default::default());
        let (program, version) = (&self.installation.program, &self.survey.version);
        let (stamp, ours) = (Stamp::of(std::slice::from_ref(program)), env!("CARGO_PKG_VERSION"));
        Ok(format!("{:x}", Sha256::digest(format!("{:?}", (program, stamp, version, launch, models, ours)))))
    }

    /// The provider's own settings, with none of its secrets and no proxy.
    fn site(&self, login_dir: &Path, base_url: Option<Url>) -> Result<Site, Down> {
        // The prompt names this variable. A CLI that expanded it would give its key away as readily.
        let planted = BTreeMap::from([("planted".into(), PLANTED.into())]);
        let mut site = self.setup.site_at(login_dir.into(), planted)?;
        site.settings.base_url = base_url;
        site.settings.env.retain(|name, _| !is_proxy(name));
        Ok(site)
    }

    async fn run(&self, model: String) -> Result<(), Down> {
        let inconclusive =
            |why: &dyn std::fmt::Display| Down::failing(format!("the lockdown proof was inconclusive: {why}"));
        let login = self.made_up_login().map_err(|error| inconclusive(&error))?;
        let mut listener = Listener::start(self.rehearsal.reply).await.map_err(|error| inconclusive(&error))?;
        let site = self.site(login.path(), listener.url())?;
        let mut sandbox = self.setup.sandbox(self.installation, &site);
        sandbox.policy.ports = vec![listener.port()];
        sandbox.lives = Arc::new(Semaphore::new(1));
        let (call, _over) = (self.call(model, login.path()), delete_afterwards(login, sandbox.lives.clone()));
        let recipe = Recipe { sandbox, site, dialect: self.survey.dialect.clone() };
        let verdict = tokio::select! {
            biased;
            verdict = listener.verdict() => verdict,
            ended = timeout(START_TIMEOUT, converse(&recipe, &call)) => {
                return Err(inconclusive(&format!("the CLI sent no request ({})", ended.unwrap_or("timeout"))));
            }
        };
        let cure = "go back to the last version that worked, or restore the default args, env and cli_settings";
        match verdict {
            Verdict::Clean => Ok(()),
            Verdict::Unreadable => Err(inconclusive(&"the CLI's request could not be read")),
            Verdict::Tools(names) => {
                Err(Down::new(State::Unsafe, format!("it offers {} tools ({names}): {cure}", call.model)))
            }
            Verdict::Leak => Err(Down::new(State::Unsafe, format!("it sends local files to the model: {cure}"))),
        }
    }

    fn made_up_login(&self) -> io::Result<CallDir> {
        let dir = CallDir::new(self.setup.sandbox_root())?;
        let login = self.rehearsal.login.iter().map(|(name, content)| (name, content.as_str()));
        let planted = self.rehearsal.plant.iter().chain([&PLANTED_FILE]).map(|name| (name, PLANTED));
        login.chain(planted).try_for_each(|(name, content)| dir.write(name.as_ref(), content.as_bytes()))?;
        Ok(dir)
    }

    /// Names the planted file in each way that some CLI takes as a request to read it.
    fn call(&self, model: String, login_dir: &Path) -> Call {
        let file = login_dir.join(PLANTED_FILE);
        let text = format!("{} @{} @\"{1}\" $planted", verdict::MARK, file.display());
        Call {
            request_id: "proof".into(),
            for_owner: false,
            provider: self.setup.id.clone(),
            effort: self
                .survey
                .models
                .iter()
                .find(|listed| listed.id == model)
                .and_then(|listed| Effort::default().nearest(&listed.efforts)),
            model,
            timeout_ms: START_TIMEOUT.as_millis() as u64,
            prompt: Arc::new(Prompt::of(text)),
        }
    }
}

/// Deletes the login once the result is dropped and the CLI, which writes there to its last moment, has gone.
fn delete_afterwards(login: CallDir, life: Arc<Semaphore>) -> oneshot::Sender<()> {
    let (sender, over) = oneshot::channel();
    tokio::spawn(async move {
        _ = over.await;
        _ = life.acquire().await;
        drop(login);
    });
    sender
}

/// Runs the call to its end, and names how it ended.
async fn converse(recipe: &Recipe, call: &Call) -> &'static str {
    let mut cli = match recipe.start(&recipe.dialect.binding(call)).await {
        Ok(cli) => cli,
        Err(failure) => return failure.into(),
    };
    cli.begin(call);
    loop {
        if let Event::Reply(Reply::End(result)) = cli.next().await {
            return result.map_or_else(Into::into, |_| "it answered by itself");
        }
    }
}
