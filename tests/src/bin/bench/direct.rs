//! A CLI with no gateway and no sandbox around it. Its flags and its lines are the runner's own, so this works for
//! every CLI that the runner knows.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use capitoline_config::{Config, Layout, Source};
use capitoline_proto::{Call, Delta, Effort, Prompt, Reply};
use capitoline_runner::providers::{Action, Actions, Launch, Session};
use capitoline_runner::{CallDir, Recipe};
use capitoline_tests::harness::{Gateway, Provider, Site};
use serde_json::json;

use crate::race::timed;

/// Starts one provider's CLI as the site's runner would.
pub struct Direct {
    recipe: Recipe,
    call: Call,
    root: PathBuf,
}

impl Direct {
    pub fn new(site: &Gateway, provider: &Provider, prompt: Prompt) -> Self {
        // The gateway's own checks of the CLI must not run beside what is timed.
        site.wait_for_provider(provider.name, "state", "ok");
        let config = Config::layered(None, Some(Source::read(&site.path("overlay.yaml")).unwrap())).unwrap();
        let layout = Layout::new(Some(&site.path("state"))).unwrap();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let recipe = runtime.block_on(capitoline_runner::recipe(config, layout, provider.name)).unwrap();
        let call = Call {
            for_owner: false,
            request_id: "direct".into(),
            provider: provider.name.into(),
            model: provider.cli_model.into(),
            effort: Some(Effort::default()),
            timeout_ms: u64::MAX,
            prompt: prompt.into(),
        };
        Self { recipe, call, root: site.path("direct") }
    }

    /// Returns once the new process is ready for its call.
    fn start(&self) -> Running<'_> {
        let Recipe { sandbox, site, dialect, .. } = &self.recipe;
        let dir = CallDir::new(&self.root).unwrap();
        let (launch, session) = dialect.start(site, dir.path(), &dialect.binding(&self.call));
        dir.furnish(&launch).unwrap();
        let mut command = Command::new(&sandbox.program);
        command.env_clear().envs(sandbox.search_path.iter().map(|path| ("PATH", path))).envs(&launch.env);
        command.args(&launch.args).current_dir(dir.path().join(Launch::WORK));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        let mut running = Running { call: &self.call, child, stdout, session, actions: Actions::default(), dir };
        running.session.warm(&mut running.actions);
        running.run_until(|action| *action == Action::Ready);
        running
    }

    /// As the runner prepares a spare for a call that opens as the last ones did.
    fn start_primed(&self) -> Running<'_> {
        let mut running = self.start();
        if self.recipe.dialect.gains_by_priming(&self.call) {
            running.session.prime(&self.call, &mut running.actions);
            running.run_until(|action| *action == Action::Ready);
        }
        running
    }

    /// The shorter of two starts.
    pub fn start_up(&self) -> Duration {
        let start = || timed(|| self.start_primed()).1;
        start().min(start())
    }

    /// Starts a process for the call. Gives it on its way out, and the time to its first word.
    pub fn cold(&self) -> (Running<'_>, Duration) {
        let (mut running, start_up) = timed(|| self.start());
        let took = start_up + running.ask();
        (running, took)
    }
}

/// The floor: a CLI that was started before its call.
pub struct Ahead<'a> {
    direct: &'a Direct,
    start: fn(&Direct) -> Running,
    spare: Running<'a>,
}

impl<'a> Ahead<'a> {
    pub fn new(direct: &'a Direct, opening: Opening) -> Self {
        let start = if opening == Opening::Repeated { Direct::start_primed } else { Direct::start };
        Self { direct, start, spare: start(direct) }
    }

    /// Asks, and then starts the next.
    pub fn time(&mut self) -> Duration {
        let took = self.spare.ask();
        self.spare = (self.start)(self.direct);
        took
    }
}

/// Whether a call has the model, system prompt and tools of those before it, so that a spare can be primed with them.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Opening {
    Repeated,
    New,
}

impl Opening {
    /// A gateway that meets every call so.
    pub fn gateway(self, provider: &Provider) -> Gateway {
        let settings = if self == Self::New { json!({"primed_for_s": null}) } else { json!({}) };
        Site::with(provider).configure_provider(provider.name, settings).up()
    }
}

pub struct Running<'a> {
    call: &'a Call,
    child: Child,
    stdout: BufReader<ChildStdout>,
    session: Box<dyn Session>,
    actions: Actions,
    dir: CallDir,
}

impl Running<'_> {
    /// Sends the call, and reads its answer. Gives the time to the first word, or to the picture.
    fn ask(&mut self) -> Duration {
        let ((), took) = timed(|| {
            self.session.begin(self.call, &mut self.actions);
            self.run_until(|action| matches!(action, Action::Reply(Reply::Delta(Delta::Text(_) | Delta::Image(_)))));
        });
        self.run_until(|action| matches!(action, Action::Reply(Reply::End(Ok(_)))));
        // At this, every CLI exits.
        self.child.stdin = None;
        took
    }

    fn run_until(&mut self, wanted: impl Fn(&Action) -> bool) {
        loop {
            let mut unsent = Vec::new();
            for action in &mut self.actions {
                match action {
                    _ if wanted(&action) => return,
                    Action::Send(bytes) => unsent.extend(bytes),
                    Action::Write(path, content) => self.dir.write(&path, &content).unwrap(),
                    Action::Reply(Reply::End(end)) => panic!("the call ended early: {end:?}"),
                    _ => {}
                }
            }
            self.child.stdin.as_ref().unwrap().write_all(&unsent).unwrap();
            let mut line = String::new();
            assert!(self.stdout.read_line(&mut line).unwrap() > 0, "the CLI exited");
            self.session.stdout(line.trim_end().as_bytes(), &mut self.actions);
        }
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.child.stdin = None;
        // A CLI with more to print than a pipe holds would not exit.
        _ = std::io::copy(&mut self.stdout, &mut std::io::sink());
        _ = self.child.wait();
    }
}
