//! Where the build and `tests/run` leave the programs, and what lies in a directory.

use std::fs;
use std::path::{Path, PathBuf};

/// One of the workspace's binaries, from the same build profile as the caller.
pub fn binary(name: &str) -> PathBuf {
    required(profile_dir().join(name))
}

/// A program that `tests/run` installs under `target/tools`.
pub fn tool(path: &str) -> PathBuf {
    required(target().join("tools").join(path))
}

/// Cargo's target directory.
pub fn target() -> PathBuf {
    profile_dir().parent().unwrap().into()
}

/// A path in the repository.
pub fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().join(path)
}

fn profile_dir() -> PathBuf {
    let program = std::env::current_exe().unwrap();
    program.ancestors().skip(1).find(|dir| !dir.ends_with("deps")).unwrap().into()
}

fn required(path: PathBuf) -> PathBuf {
    assert!(path.exists(), "{} is missing: tests/run builds and installs what the tests need", path.display());
    path
}

/// A directory's entries; none if it is gone.
pub fn entries(dir: &Path) -> Vec<PathBuf> {
    fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

/// The files at or below `path` that hold `text`.
pub fn files_holding(path: &Path, text: &str) -> Vec<PathBuf> {
    if path.is_dir() {
        return entries(path).iter().flat_map(|entry| files_holding(entry, text)).collect();
    }
    let holds = path.is_file() && fs::read(path).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(text));
    Vec::from_iter(holds.then(|| path.into()))
}
