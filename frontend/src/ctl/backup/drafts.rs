//! The databases, and the temporary files in which their copies wait until they are verified.

use std::{
    fs::File,
    path::{Path, PathBuf},
};

use capitoline_config::{Config, Layout};
use capitoline_host::{Context, Fault};
use tempfile::NamedTempFile;

use super::archive;
use crate::{
    ctl::Outcome,
    store::{self, snapshot},
    time,
};

pub struct Database {
    /// In the archive.
    pub name: &'static str,
    pub path: PathBuf,
    pub steps: &'static [&'static str],
}

pub fn databases(layout: &Layout, config: &Config) -> Vec<Database> {
    let all = [
        ("usage.sqlite", layout.usage_db(config), store::USAGE_MIGRATIONS),
        ("records.sqlite", layout.records_db(config), store::RECORDS_MIGRATIONS),
    ];
    all.map(|(name, path, steps)| Database { name, path: path.canonicalize().unwrap_or(path), steps }).into()
}

/// A database, and a temporary file for its snapshot.
pub type Draft = (Database, NamedTempFile);

pub fn members(drafts: &[Draft]) -> Vec<archive::Member<'_>> {
    drafts.iter().map(|(database, file)| (database.name, file.as_file())).collect()
}

/// Fills the drafts from a backup, and verifies them.
pub fn read(backup: &File, drafts: &[Draft]) -> Outcome {
    archive::unpack(backup, &members(drafts))?;
    for (database, file) in drafts {
        snapshot::check(file.path(), database.steps).map_err(|unfit| format!("{}: {unfit}", database.name))?;
    }
    Ok(())
}

pub fn folder(database: &Path) -> &Path {
    database.parent().unwrap_or(database)
}

pub fn now_as(format: &str) -> String {
    time::now().strftime(format).to_string()
}

/// It is deleted when dropped, unless it has been given its final name.
pub fn draft_in(dir: &Path) -> Result<NamedTempFile, Fault> {
    NamedTempFile::with_prefix_in(".capitoline-", dir).cannot(format_args!("write in {}", dir.display()))
}

/// Puts a folder's new names on the disk.
pub fn sync_dir(dir: &Path) -> Result<(), Fault> {
    File::open(dir).and_then(|dir| dir.sync_all()).cannot(format_args!("write {} to the disk", dir.display()))
}
