//! Finding out whether a CLI can serve, at no cost in tokens.

use std::sync::Arc;

use capitoline_host::confine::require_landlock;
use capitoline_proto::State;

use crate::{
    board::Entry,
    conversation::{self, START_TIMEOUT},
    health::Down,
    memory::Memory,
    pool::{Pool, Recipe},
    proof,
    providers::{Cli, Site, Step, Survey},
    sandbox::{CallDir, Sandbox},
    setup::Setup,
};

/// Reports what it learns, and gives the pool to serve from, with a note for the owner.
pub async fn check(setup: &Setup, entry: &Entry, memory: &Memory) -> Result<(Arc<Pool>, String), Down> {
    let installation = setup.installation()?;
    require_landlock().map_err(Down::failing)?;
    let site = setup.site()?;
    let sandbox = setup.sandbox(&installation, &site);
    let survey = setup.renewal.apart(survey(setup.cli, sandbox.clone(), site.clone())).await;
    let survey = survey.ok_or_else(|| Down::failing("its check broke off"))??;
    let borrow = setup.cli.traits().borrow.as_ref().filter(|_| setup.is_borrowed(&site));
    entry.update(|status| {
        status.version = Some(survey.version.clone()).filter(|version| !version.is_empty());
        status.capabilities = survey.capabilities;
        status.owner_only = borrow.is_some_and(|borrow| borrow.owner_only);
    });
    let login = format!("`capctl login {}`", setup.id);
    // What a CLI lists with no account need not be what the account has: it serves only to know the names.
    if survey.signed_in || entry.read(|status| status.models.is_empty()) {
        memory.list(survey.models.clone(), survey.signed_in, entry);
    }
    if !survey.signed_in {
        return Err(Down::new(State::SignedOut, format!("not signed in: run {login}")));
    }
    proof::prove(setup, &installation, &survey, entry, memory).await?;
    let Survey { windows, dialect, .. } = survey;
    entry.report_windows(windows);
    let note = borrow.map_or_else(String::new, |borrow| {
        let limit =
            if borrow.owner_only { ", which shows the model your email address and so serves only you" } else { "" };
        format!("borrowing your login in ~/{}{limit}; {login} gives the gateway its own", borrow.dir)
    });
    Ok((Arc::new(Pool::new(Recipe { sandbox, site, dialect }, setup.renewal.clone())), note))
}

pub async fn survey(cli: &dyn Cli, sandbox: Sandbox, site: Site) -> Result<Survey, Down> {
    let mut answers = Vec::new();
    loop {
        let dir = CallDir::new(&sandbox.root).map_err(|error| {
            Down::failing(format!("cannot make a directory in {}: {error}", sandbox.root.display()))
        })?;
        let question = match cli.survey(&site, dir.path(), &answers).map_err(Down::failing)? {
            Step::Ask(question) => question,
            Step::Done(survey) => return Ok(survey),
        };
        let answer = tokio::time::timeout(START_TIMEOUT, conversation::ask(&sandbox, dir, question)).await;
        let answer = answer.unwrap_or_else(|_| Err("it hangs".into()));
        answers.push(answer.map_err(|why| Down::failing(format!("{}: {why}", sandbox.program.display())))?);
    }
}
