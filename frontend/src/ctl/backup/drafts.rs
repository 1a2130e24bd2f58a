//! The databases, and the temporary files in which their copies wait until they are verified.

use std::{
    fs::{self, File},
    io,
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
};

use capitoline_config::{Config, Layout};
use capitoline_host::{Context, Fault};
use nix::libc;
use tempfile::NamedTempFile;

use super::archive;
use crate::{
    ctl::Outcome,
    store::{self, snapshot},
    time,
};

const DRAFT: &str = ".capitoline-draft-";
/// SQLite adds it to a draft's name while it fills that.
const JOURNAL: &str = "-journal";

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

/// It is deleted when dropped, unless it has been given its final name. Its lock tells others that it is in use.
pub fn draft_in(dir: &Path) -> Result<NamedTempFile, Fault> {
    let action = format!("write in {}", dir.display());
    for entry in fs::read_dir(dir).cannot(&action)?.flatten() {
        if entry.file_name().to_str().is_some_and(|name| name.starts_with(DRAFT) && !name.ends_with(JOURNAL)) {
            // One that is in use, or is another user's, is no reason to make no backup.
            _ = remove_abandoned(&entry.path());
        }
    }
    let draft = NamedTempFile::with_prefix_in(DRAFT, dir).cannot(&action)?;
    draft.as_file().lock().cannot(&action).map(|()| draft)
}

/// A run that was killed leaves its drafts, which take room and hold text that may since have been erased.
fn remove_abandoned(draft: &Path) -> io::Result<()> {
    // Root may be in a folder where the frontend's user can plant a link or a pipe.
    File::options().write(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(draft)?.try_lock()?;
    fs::remove_file(draft)?;
    fs::remove_file(store::suffixed(draft, JOURNAL))
}

/// Puts a folder's new names on the disk.
pub fn sync_dir(dir: &Path) -> Result<(), Fault> {
    File::open(dir).and_then(|dir| dir.sync_all()).cannot(format_args!("write {} to the disk", dir.display()))
}
