//! What holds for every dialect, whatever a call says and whatever comes back.

mod input;
mod output;

use std::{path::Path, sync::LazyLock};

use capitoline_config::{Config, Kind};
use capitoline_proto::{Call, Prompt};

use super::{Actions, Printed, Session, Site, Step, api::Chunks, claude::Claude, cli};

const KINDS: [Kind; 5] = [Kind::Claude, Kind::Codex, Kind::Gemini, Kind::Antigravity, Kind::Api];

static CONFIG: LazyLock<Config> = LazyLock::new(|| Config::layered(None, None).unwrap());

fn call(prompt: Prompt) -> Call {
    Call {
        request_id: String::new(),
        for_owner: true,
        provider: String::new(),
        model: "gemini-3.8-flash".into(),
        effort: None,
        timeout_ms: 1,
        prompt: prompt.into(),
    }
}

/// A session that has been given `call`, and what it did first.
fn begin(kind: Kind, call: &Call) -> (Box<dyn Session>, Actions) {
    let (mut session, mut actions) = (session(kind, call), Actions::default());
    session.begin(call, &mut actions);
    (session, actions)
}

fn session(kind: Kind, call: &Call) -> Box<dyn Session> {
    let Some(cli) = cli(kind) else { return Box::new(Chunks::default()) };
    let (_, settings) = CONFIG.providers.iter().find(|(id, settings)| settings.kind(id) == kind).unwrap();
    let (dir, login_files) = (Path::new("/call"), cli.traits().login_files.into());
    let site = Site { settings: settings.clone(), login_dir: "/login".into(), login_files, secrets: [].into() };
    let surveyed = |printed: &[&str]| {
        let printed = printed.iter().map(|&stdout| Printed { success: true, stdout: stdout.into(), stderr: "".into() });
        let Ok(Step::Done(survey)) = cli.survey(&site, dir, &printed.collect::<Vec<_>>()) else { panic!("{kind:?}") };
        survey.dialect
    };
    let dialect = match kind {
        Kind::Codex => surveyed(&["1", "", "", r#"{"models":[]}"#, r#"{"id":"question"}"#]),
        Kind::Antigravity => surveyed(&["1", "m\tM", ""]),
        Kind::Gemini => surveyed(&[]),
        _ => std::sync::Arc::new(Claude),
    };
    dialect.start(&site, dir, &dialect.binding(call)).1
}

/// A server's stream, with each event for a line.
impl Session for Chunks {
    fn warm(&mut self, _: &mut Actions) {}

    fn begin(&mut self, call: &Call, out: &mut Actions) {
        out.send(&super::api::request(call, &"http://localhost/".parse().unwrap()));
    }

    fn stdout(&mut self, line: &[u8], out: &mut Actions) {
        Self::read(self, &String::from_utf8_lossy(line), out);
    }

    fn exited(&mut self, out: &mut Actions) {
        self.close(out);
    }
}
