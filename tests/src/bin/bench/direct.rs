//! A CLI with no gateway and no sandbox around it. Its flags and its lines are the runner's own, so this works for
//! every CLI that the runner knows.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Arc;

use capitoline_config::{Config, Layout, Source};
use capitoline_proto::{Call, Delta, Effort, Prompt, Reply};
use capitoline_runner::providers::{self, Action, Actions, Cli, Dialect, Launch, Printed, Question, Session, Step};
use capitoline_tests::harness::{Provider, Site};
use tempfile::TempDir;

/// Starts one provider's CLI as the site's runner would.
pub struct Direct {
    site: providers::Site,
    dialect: Arc<dyn Dialect>,
    call: Call,
}

impl Direct {
    pub fn new(site: &Site, provider: &Provider, prompt: Prompt) -> Self {
        let config = Config::layered(None, Some(Source::read(&site.path("overlay.yaml")).unwrap())).unwrap();
        let mut settings = config.providers[provider.name].clone();
        let call = Call {
            for_owner: false,
            request_id: "direct".into(),
            provider: provider.name.into(),
            model: provider.cli_model.into(),
            effort: Some(Effort::default()),
            timeout_ms: u64::MAX,
            prompt: prompt.into(),
        };
        let cli = providers::cli(settings.kind(provider.name)).unwrap();
        // As the runner does, skip a launcher that would only slow the cold start.
        let binary = settings.binary.as_deref().unwrap().canonicalize().unwrap();
        settings.binary = cli.native(&binary).into_iter().find(|path| path.exists()).unwrap_or(binary).try_into().ok();
        let login_dir = Layout::new(Some(&site.path("state"))).unwrap().login(provider.name);
        let login_files = cli.traits().login_files.iter().copied().filter(|it| login_dir.join(it).exists()).collect();
        let keys = cli.traits().key_file.map(|file| fs::read_to_string(login_dir.join(file)).unwrap());
        let keys = keys.iter().flat_map(|text| text.lines()).filter_map(|line| line.split_once('='));
        let mut secrets: BTreeMap<_, _> = keys.map(|(name, value)| (name.into(), value.into())).collect();
        // For a CLI that is a script.
        secrets.insert("PATH".into(), site.path("bin").display().to_string());
        let site = providers::Site { settings, login_dir, login_files, secrets };
        Self { dialect: survey(cli, &site), site, call }
    }

    /// Returns once the new process is ready for its call.
    pub fn start(&self) -> Running<'_> {
        let dir = call_directory();
        let (launch, session) = self.dialect.start(&self.site, dir.path(), &self.dialect.binding(&self.call));
        let (child, stdout) = spawn(&self.site, &launch, dir.path());
        let mut running = Running { call: &self.call, child, stdout, session, actions: Actions::default(), dir };
        running.session.warm(&mut running.actions);
        running.run_until(|action| *action == Action::Ready);
        running
    }
}

pub struct Running<'a> {
    call: &'a Call,
    child: Child,
    stdout: BufReader<ChildStdout>,
    session: Box<dyn Session>,
    actions: Actions,
    dir: TempDir,
}

impl Running<'_> {
    /// Sends the call, and returns at the first word of the answer.
    pub fn ask(&mut self) {
        self.session.begin(self.call, &mut self.actions);
        self.run_until(|action| matches!(action, Action::Reply(Reply::Delta(Delta::Text(_)))));
    }

    fn run_until(&mut self, wanted: impl Fn(&Action) -> bool) {
        loop {
            let mut input = Vec::new();
            for action in &mut self.actions {
                match action {
                    _ if wanted(&action) => return,
                    Action::Send(bytes) => input.extend(bytes),
                    Action::Write(path, content) => write(&self.dir.path().join(path), &content),
                    Action::Reply(Reply::End(end)) => panic!("the call ended early: {end:?}"),
                    _ => {}
                }
            }
            self.child.stdin.as_ref().unwrap().write_all(&input).unwrap();
            let mut line = String::new();
            assert!(self.stdout.read_line(&mut line).unwrap() > 0, "the CLI exited");
            self.session.stdout(line.trim_end().as_bytes(), &mut self.actions);
        }
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        // This closes stdin first, at which every CLI exits.
        let _ = self.child.wait();
    }
}

fn survey(cli: &dyn Cli, site: &providers::Site) -> Arc<dyn Dialect> {
    let mut answers = Vec::new();
    loop {
        let dir = call_directory();
        match cli.survey(site, dir.path(), &answers).unwrap() {
            Step::Ask(question) => answers.push(answer(site, &question, dir.path())),
            Step::Done(survey) => return survey.dialect,
        }
    }
}

fn answer(site: &providers::Site, question: &Question, dir: &Path) -> Printed {
    let (mut child, stdout) = spawn(site, &question.launch, dir);
    child.stdin.as_ref().unwrap().write_all(&question.input).unwrap();
    child.stdin.take_if(|_| question.until.is_none());
    let mut printed = String::new();
    for line in stdout.lines().map(Result::unwrap) {
        child.stdin.take_if(|_| question.until.is_some_and(|last| last(line.as_bytes())));
        printed += &(line + "\n");
    }
    Printed { success: child.wait().unwrap().success(), stdout: printed, stderr: String::new() }
}

fn call_directory() -> TempDir {
    let dir = TempDir::new().unwrap();
    for name in [Launch::HOME, Launch::TMP, Launch::WORK] {
        fs::create_dir(dir.path().join(name)).unwrap();
    }
    dir
}

fn spawn(site: &providers::Site, launch: &Launch, dir: &Path) -> (Child, BufReader<ChildStdout>) {
    for (path, content) in &launch.files {
        write(&dir.join(path), content);
    }
    for (path, target) in &launch.links {
        symlink(target, with_parents(&dir.join(path))).unwrap();
    }
    let mut command = Command::new(site.settings.binary.as_deref().unwrap());
    command.args(&launch.args).env_clear().envs(&launch.env).current_dir(dir.join(Launch::WORK));
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let stdout = BufReader::new(child.stdout.take().unwrap());
    (child, stdout)
}

fn write(path: &Path, content: &[u8]) {
    fs::write(with_parents(path), content).unwrap();
}

fn with_parents(path: &Path) -> &Path {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    path
}
