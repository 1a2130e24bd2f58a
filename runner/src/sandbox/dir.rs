//! The directory that a call lives in.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    os::{
        fd::OwnedFd,
        unix::fs::{MetadataExt, symlink},
    },
    path::{Component, Path, PathBuf},
};

use nix::{
    errno::Errno,
    fcntl::{OFlag, openat},
    sys::stat::{Mode, mkdirat},
};
use tempfile::TempDir;

use crate::providers::Launch;

const PREFIX: &str = "call-";
const RANDOM: usize = 12;
const LARGEST_READ: u64 = 32 << 20;

/// Deleted on drop, if its keeper has not done so.
pub struct CallDir(TempDir);

impl CallDir {
    pub fn new(root: &Path) -> io::Result<Self> {
        fs::create_dir_all(root)?;
        let dir = tempfile::Builder::new().prefix(PREFIX).rand_bytes(RANDOM).tempdir_in(root)?;
        for name in [Launch::HOME, Launch::TMP, Launch::WORK] {
            fs::create_dir(dir.path().join(name))?;
        }
        Ok(Self(dir))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Call this before the CLI starts.
    pub fn furnish(&self, launch: &Launch) -> io::Result<()> {
        launch.files.iter().try_for_each(|(path, content)| self.write(path, content))?;
        launch.links.iter().try_for_each(|(path, target)| {
            self.parent(path)?;
            symlink(target, self.path().join(path))
        })
    }

    /// Follows no link: the CLI may already run, and could have planted one to a file that only the runner can write.
    pub fn write(&self, path: &Path, content: &[u8]) -> io::Result<()> {
        let name = path.file_name().ok_or(io::ErrorKind::InvalidInput)?;
        let flags = OFlag::O_WRONLY | OFlag::O_CREAT | OFlag::O_TRUNC | OFlag::O_NONBLOCK | NO_FOLLOW;
        File::from(openat(self.parent(path)?, name, flags, Mode::S_IRUSR | Mode::S_IWUSR)?).write_all(content)
    }

    /// The newest file in `folder` whose name starts with `prefix`. It must be a regular file with no other name, and
    /// no link is followed: the runner can read much that the CLI cannot.
    pub fn read_newest(&self, folder: &Path, prefix: &str) -> io::Result<Vec<u8>> {
        let opened = self.parent(&folder.join(prefix))?;
        let entries = fs::read_dir(self.path().join(folder))?.flatten();
        let fitting = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix));
        let newest = fitting.max_by_key(|entry| entry.metadata().and_then(|file| file.modified()).ok());
        let name = newest.ok_or(io::ErrorKind::NotFound)?.file_name();
        let file = File::from(openat(opened, &*name, OFlag::O_RDONLY | OFlag::O_NONBLOCK | NO_FOLLOW, Mode::empty())?);
        let (facts, mut content) = (file.metadata()?, Vec::new());
        if !facts.is_file() || facts.nlink() != 1 || facts.len() > LARGEST_READ {
            return Err(io::Error::other("it is no plain file, or is too large"));
        }
        file.take(facts.len()).read_to_end(&mut content)?;
        Ok(content)
    }

    /// Opens the folder that holds `path`, making it if need be.
    fn parent(&self, path: &Path) -> io::Result<OwnedFd> {
        let folders = path.parent().into_iter().flat_map(Path::components);
        folders.into_iter().try_fold(File::open(self.path())?.into(), |above: OwnedFd, folder| {
            let Component::Normal(name) = folder else { return Err(io::ErrorKind::InvalidInput.into()) };
            match mkdirat(&above, name, Mode::S_IRWXU) {
                Ok(()) | Err(Errno::EEXIST) => Ok(openat(&above, name, OFlag::O_DIRECTORY | NO_FOLLOW, Mode::empty())?),
                Err(error) => Err(error.into()),
            }
        })
    }
}

const NO_FOLLOW: OFlag = OFlag::O_NOFOLLOW.union(OFlag::O_CLOEXEC);

/// Marks a call directory as in use for as long as the file stays open.
pub(super) fn hold(dir: &Path) -> io::Result<File> {
    let file = File::open(dir)?;
    file.try_lock()?;
    Ok(file)
}

/// Deletes the call directories that no keeper holds, such as those left by a power cut.
pub fn sweep(root: &Path) {
    let ours = |name: &str| name.strip_prefix(PREFIX).is_some_and(|random| random.len() == RANDOM);
    let entries = fs::read_dir(root).into_iter().flatten().flatten();
    let dirs: Vec<PathBuf> =
        entries.filter(|entry| entry.file_name().to_str().is_some_and(ours)).map(|e| e.path()).collect();
    for dir in dirs {
        if let Ok(_held) = hold(&dir)
            && let Err(error) = fs::remove_dir_all(&dir)
        {
            tracing::warn!("cannot delete {}: {error}", dir.display());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_follows_no_planted_link() {
        let root = tempfile::tempdir().unwrap();
        let dir = CallDir::new(root.path()).unwrap();
        symlink(root.path(), dir.path().join("folder")).unwrap();
        symlink(root.path().join("outside"), dir.path().join("file")).unwrap();
        for path in ["folder/outside", "file", "../outside"] {
            assert!(dir.write(path.as_ref(), b"x").is_err(), "{path}");
        }
        assert!(!root.path().join("outside").exists());
        dir.write("a/b/c".as_ref(), b"x").unwrap();
        assert_eq!(fs::read(dir.path().join("a/b/c")).unwrap(), b"x");
    }

    #[test]
    fn a_read_takes_only_a_plain_file_of_the_call() {
        let root = tempfile::tempdir().unwrap();
        let dir = CallDir::new(root.path()).unwrap();
        let (inside, outside) = (|path| dir.path().join(path), root.path().join("outside"));
        fs::write(&outside, "secret").unwrap();
        symlink(root.path(), inside("folder")).unwrap();
        symlink(&outside, inside("tmp/soft")).unwrap();
        assert!(dir.read_newest("folder".as_ref(), "outside").is_err());
        assert!(dir.read_newest("tmp".as_ref(), "soft").is_err());
        fs::hard_link(&outside, inside("tmp/hard")).unwrap();
        nix::unistd::mkfifo(&inside("tmp/pipe"), Mode::S_IRWXU).unwrap();
        File::create(inside("tmp/huge")).unwrap().set_len(LARGEST_READ + 1).unwrap();
        for name in ["hard", "pipe", "huge"] {
            assert!(dir.read_newest("tmp".as_ref(), name).is_err(), "{name}");
        }
        fs::write(inside("tmp/file-1"), "new").unwrap();
        File::create(inside("tmp/file-2")).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        assert_eq!(dir.read_newest("tmp".as_ref(), "file").unwrap(), b"new");
    }

    #[test]
    fn a_sweep_spares_held_directories_and_other_files() {
        let root = tempfile::tempdir().unwrap();
        let (held, left) = (CallDir::new(root.path()).unwrap(), CallDir::new(root.path()).unwrap());
        fs::create_dir(root.path().join("call-notes")).unwrap();
        let _lock = hold(held.path()).unwrap();
        sweep(root.path());
        assert!(held.path().exists() && root.path().join("call-notes").exists() && !left.path().exists());
    }
}
