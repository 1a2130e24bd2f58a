//! Codex, spoken to as its `app-server`.

mod catalog;
mod failure;
mod home;
mod input;
mod offer;
mod output;
mod session;
mod survey;

use std::path::{Path, PathBuf};

use base64::prelude::*;
use capitoline_proto::Call;
use serde_json::json;

use super::{Binding, Borrow, Cli, Dialect, Launch, Printed, Question, Rehearsal, Session, SignIn, Site, Step, Traits};
use home::{AUTH_FILE, Home};

/// Refresh tokens are single-use, and Codex redeems them under no lock. A call's process is therefore given this
/// non-address to refresh at: it fails on the spot, and the runner has one other process renew the login.
const NO_REFRESH: (&str, &str) = ("CODEX_REFRESH_TOKEN_URL_OVERRIDE", "nowhere");

const MADE_UP_ACCOUNT: &str = "made-up";

pub struct Codex;

impl Cli for Codex {
    fn traits(&self) -> &'static Traits {
        &Traits {
            install: "npm install -g @openai/codex",
            login_files: &[AUTH_FILE],
            borrow: Some(Borrow { dir: ".codex", owner_only: false }),
            sigterm: false,
            key_file: None,
        }
    }

    fn survey(&self, site: &Site, dir: &Path, answers: &[Printed]) -> Result<Step, String> {
        survey::step(site, dir, answers)
    }

    /// With a device code, the browser can be on another machine.
    fn sign_in(&self, site: &Site) -> SignIn {
        let launch = Launch::default().env(home::VARIABLE, &site.login_dir).args(["login", "--device-auth"]);
        SignIn { launch: Some(launch), paste: None }
    }

    fn rehearsal(&self) -> Option<Rehearsal> {
        Some(Rehearsal {
            login: vec![(AUTH_FILE, made_up_plan())],
            plant: &["AGENTS.md", "skills/planted/SKILL.md"],
            reply: Some(made_up_account),
            every_model: true,
        })
    }

    /// npm puts the platform's package inside the launcher's or beside it.
    fn native(&self, program: &Path) -> Vec<PathBuf> {
        let Some(package) = program.ancestors().nth(2).filter(|_| program.ends_with("bin/codex.js")) else {
            return Vec::new();
        };
        let arch = std::env::consts::ARCH;
        let name = format!("codex-linux-{}", if arch == "aarch64" { "arm64" } else { "x64" });
        let packages = [package.join("node_modules/@openai").join(&name), package.with_file_name(&name)];
        packages.map(|package| package.join(format!("vendor/{arch}-unknown-linux-musl/bin/codex"))).into()
    }
}

impl Dialect for Home {
    fn gains_by_priming(&self, call: &Call) -> bool {
        input::needs_own_thread(&call.prompt)
    }

    fn start(&self, site: &Site, dir: &Path, _: &Binding) -> (Launch, Box<dyn Session>) {
        let launch = self.launch(site, dir).args(site.args()).env(NO_REFRESH.0, NO_REFRESH.1);
        (launch, Box::new(session::CodexSession::default()))
    }

    fn renewal(&self, site: &Site, dir: &Path) -> Option<Question> {
        self.plan.then(|| self.question(site, dir, "account/read", &json!({ "refreshToken": true })))
    }
}

/// A plan is offered more tools than a key is, so the proof uses one.
fn made_up_plan() -> String {
    let account = json!({ "chatgpt_plan_type": "pro", "chatgpt_account_id": MADE_UP_ACCOUNT });
    let claims = json!({ "exp": u32::MAX, "https://api.openai.com/auth": account });
    let token = format!("e30.{}.unsigned", BASE64_URL_SAFE_NO_PAD.encode(claims.to_string()));
    let tokens =
        json!({ "id_token": token, "access_token": token, "refresh_token": "", "account_id": MADE_UP_ACCOUNT });
    json!({ "tokens": tokens, "last_refresh": "2026-01-01T00:00:00Z" }).to_string()
}

/// A plan runs no turn until its account is confirmed.
fn made_up_account(path: &str) -> Option<String> {
    let account = json!({
        "id": MADE_UP_ACCOUNT, "plan_type": "pro",
        "workspace_backend_origin": "https://localhost", "account_routing_override": "NO_CONSTRAINT",
    });
    path.ends_with("/accounts/check").then(|| json!({ "accounts": [account] }).to_string())
}
