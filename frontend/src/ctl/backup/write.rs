//! Writing a new backup, and deleting the oldest.

use std::{
    fs::{self, File},
    io::{self, Seek},
    num::NonZeroUsize,
    path::{Path, PathBuf},
};

use capitoline_config::Layout;
use capitoline_host::{Context, Fault, process::create_private_dir};
use jiff::{Timestamp, civil::DateTime, tz::Offset};

use super::{
    archive,
    drafts::{Database, Draft, databases, draft_in, folder, members, now_as, read, sync_dir},
    owner::Owner,
};
use crate::{
    ctl::{Outcome, terminal},
    store::snapshot,
};

/// These names sort by age.
const FILE_NAME: &str = "capitoline-%Y%m%dT%H%M%S%.3fZ.tar";

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder to write a new backup in
    dest_dir: PathBuf,
    /// Then delete all but this many of the newest backups there
    #[arg(long, value_name = "N")]
    keep: Option<NonZeroUsize>,
}

pub fn backup(layout: &Layout, arguments: &Arguments) -> Outcome {
    let (config, dir) = (layout.config()?, std::path::absolute(&arguments.dest_dir)?);
    create_private_dir(&dir)?;
    let (file, path) = (draft_in(&dir)?, dir.join(now_as(FILE_NAME)));
    let action = format!("write {}", path.display());
    Owner::find(layout, &config)?.acting(|| {
        let drafts = databases(layout, &config).into_iter().map(take).collect::<Result<Vec<_>, _>>()?;
        archive::pack(&members(&drafts), file.as_file()).cannot(&action)?;
        file.as_file().rewind()?;
        // Only what a restore would accept gets a backup's name, or pushes an older one out.
        Ok(read(file.as_file(), &drafts).cannot(&action)?)
    })?;
    file.persist_noclobber(&path).cannot(&action)?;
    sync_dir(&dir)?;
    if let Some(keep) = arguments.keep {
        prune(&dir, &path, keep).cannot(format_args!("delete the older backups in {}", dir.display()))?;
    }
    terminal::print(&path.display().to_string())
}

fn take(database: Database) -> Result<Draft, Fault> {
    let action = format!("back up {}", database.path.display());
    let cure = |error: io::Error| match error.kind() {
        io::ErrorKind::NotFound => "there is no such database: the gateway has never run, or has another --dir".into(),
        _ => format!("{error}; run this as the frontend's user or root"),
    };
    File::open(&database.path).map_err(cure).cannot(&action)?;
    let file = draft_in(folder(&database.path))?;
    snapshot::take(&database.path, file.path()).cannot(&action)?;
    Ok((database, file))
}

/// `fresh` stays even if the clock was set back.
fn prune(dir: &Path, fresh: &Path, keep: NonZeroUsize) -> io::Result<()> {
    let others = oldest_first(dir)?.into_iter().map(|(_, path)| path).filter(|path| path != fresh);
    others.rev().skip(keep.get() - 1).try_for_each(fs::remove_file)
}

/// The backups in a folder, each with the time that its name gives.
pub fn oldest_first(dir: &Path) -> io::Result<Vec<(Timestamp, PathBuf)>> {
    let dated = |path: PathBuf| {
        let made = DateTime::strptime(FILE_NAME, path.file_name()?.as_encoded_bytes()).ok()?;
        Some((Offset::UTC.to_timestamp(made).ok()?, path))
    };
    let paths: Vec<_> = fs::read_dir(dir)?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>()?;
    let mut backups: Vec<_> = paths.into_iter().filter_map(dated).collect();
    backups.sort();
    Ok(backups)
}
