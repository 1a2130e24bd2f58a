//! Noticing that files have changed, without opening them.

use std::{os::unix::fs::MetadataExt, path::Path};

/// For each of some paths: the inode, size and time of change of the file that it leads to, if any.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Stamp(Vec<Option<(u64, u64, i64, i64)>>);

impl Stamp {
    pub fn of(paths: &[impl AsRef<Path>]) -> Self {
        let stamp = |file: std::fs::Metadata| (file.ino(), file.size(), file.ctime(), file.ctime_nsec());
        Self(paths.iter().map(|path| path.as_ref().metadata().ok().map(stamp)).collect())
    }

    /// The same paths exist, whatever they hold.
    pub fn same_files(&self, other: &Self) -> bool {
        self.0.iter().map(Option::is_some).eq(other.0.iter().map(Option::is_some))
    }
}
