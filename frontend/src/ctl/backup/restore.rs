//! Putting a backup's databases in place. Nothing is touched until all of it has been verified.

use std::{
    fs::{self, File},
    io::ErrorKind,
    path::{Path, PathBuf},
};

use capitoline_config::Layout;
use capitoline_host::{Context, Fault, process::create_private_dir};
use nix::{
    errno::Errno,
    fcntl::{FcntlArg, fcntl},
    libc,
};

use super::{
    drafts::{Database, Draft, databases, draft_in, folder, now_as, read, sync_dir},
    owner::Owner,
};
use crate::{
    ctl::{Outcome, terminal},
    store,
};

pub fn restore(layout: &Layout, backup: &Path) -> Outcome {
    let (config, action) = (layout.config()?, format!("restore {}", backup.display()));
    let (owner, file) = (Owner::find(layout, &config)?, File::open(backup).cannot(&action)?);
    [layout.usage_db(&config), layout.records_db(&config)]
        .iter()
        .try_for_each(|path| owner.create_dir(folder(path)))?;
    owner.acting(|| replace(databases(layout, &config), &file, &action))
}

fn replace(databases: Vec<Database>, backup: &File, action: &str) -> Outcome {
    let drafts = databases.into_iter().map(|database| draft_in(folder(&database.path)).map(|file| (database, file)));
    let drafts: Vec<Draft> = drafts.collect::<Result<_, _>>()?;
    read(backup, &drafts).cannot(action)?;
    drafts.iter().try_for_each(|(_, file)| file.as_file().sync_all()).cannot(action)?;

    let _locks = drafts.iter().map(|(database, _)| lock(&database.path)).collect::<Result<Vec<_>, _>>()?;
    let aside = now_as("replaced-%Y%m%dT%H%M%S%.3fZ");
    let mut report = Vec::new();
    for (database, file) in drafts {
        let path = &database.path;
        let kept = set_aside(path, &folder(path).join(&aside))?;
        file.persist_noclobber(path).cannot(format_args!("write {}", path.display()))?;
        sync_dir(folder(path))?;
        let kept = kept.map(|dir| format!("; what it replaces is in {}", dir.display())).unwrap_or_default();
        report.push(format!("Restored {}{kept}", path.display()));
    }
    report.push("Keys that were revoked after this backup work again: see `capctl keys list`.".into());
    terminal::print(&report.join("\n"))
}

/// SQLite holds a lock on a database for as long as it has it open. Asking the admin socket instead would make systemd
/// start the gateway.
fn lock(database: &Path) -> Result<Option<File>, Fault> {
    let action = format!("replace {}", database.display());
    let file = match File::options().write(true).open(database) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        opened => opened.cannot(&action)?,
    };
    let whole = libc::flock { l_type: libc::F_WRLCK as _, l_whence: 0, l_start: 0, l_len: 0, l_pid: 0 };
    match fcntl(&file, FcntlArg::F_SETLK(&whole)) {
        Err(Errno::EAGAIN | Errno::EACCES) => {
            Err("the gateway is running, or another program has it open; stop it first").cannot(&action)
        }
        locked => locked.cannot(&action).map(|_| Some(file)),
    }
}

/// The write-ahead log goes along: it may hold the last commits, and would corrupt the restored file.
fn set_aside(database: &Path, dir: &Path) -> Result<Option<PathBuf>, Fault> {
    let present: Vec<_> = store::files(database).into_iter().filter(|file| file.exists()).collect();
    if present.is_empty() {
        return Ok(None);
    }
    create_private_dir(dir)?;
    for file in present {
        let moved = fs::rename(&file, dir.join(file.file_name().unwrap_or_default()));
        moved.cannot(format_args!("move {} to {}", file.display(), dir.display()))?;
    }
    sync_dir(dir).map(|()| Some(dir.into()))
}
