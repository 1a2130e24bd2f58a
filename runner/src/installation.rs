//! Finding a CLI, and all that it needs in order to run.

use std::{
    fs::File,
    io::{BufRead, BufReader, Read},
    path::{Path, PathBuf},
};

pub struct Installation {
    pub program: PathBuf,
    /// What it must be able to read and run.
    pub files: Vec<PathBuf>,
    /// The `PATH` that a script needs.
    pub search_path: Option<String>,
}

/// Every place where `binary` could be, now or once it is installed.
pub fn candidates(binary: &Path) -> Vec<PathBuf> {
    if binary.components().count() > 1 {
        return vec![binary.into()];
    }
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).map(|dir| dir.join(binary)).collect()
}

impl Installation {
    /// An error names the program that is missing.
    pub fn find(binary: &Path, native: impl Fn(&Path) -> Vec<PathBuf>) -> Result<Self, PathBuf> {
        let program = locate(binary)?.canonicalize().map_err(|_| binary)?;
        let program = native(&program).iter().find_map(|path| path.canonicalize().ok()).unwrap_or(program);
        // npm may put a package's dependencies beside it, so the whole tree of packages is its installation.
        let packages = program.ancestors().filter(|dir| dir.ends_with("node_modules")).last();
        let mut files = vec![packages.unwrap_or(&program).to_owned()];
        let Some(interpreter) = interpreter(&program) else { return Ok(Self { program, files, search_path: None }) };
        let interpreter = locate(&interpreter)?;
        let real = interpreter.canonicalize().map_err(|_| &interpreter)?;
        // An interpreter outside the system's folders, such as nvm's Node, keeps its libraries beside it.
        files.extend(real.parent().filter(|dir| dir.ends_with("bin")).map(|bin| bin.with_file_name("lib")));
        files.extend([real, "/usr/bin".into(), "/bin".into()]);
        let search_path = interpreter.parent().map(|dir| format!("{}:/usr/bin:/bin", dir.display()));
        Ok(Self { program, files, search_path })
    }
}

fn locate(program: &Path) -> Result<PathBuf, PathBuf> {
    which::which(program).map_err(|_| program.into())
}

/// What a script's first line names, looking past `env`.
fn interpreter(program: &Path) -> Option<PathBuf> {
    let mut line = String::new();
    BufReader::new(File::open(program).ok()?.take(256)).read_line(&mut line).ok()?;
    let mut words = line.strip_prefix("#!")?.split_whitespace();
    words.find(|word| !word.ends_with("/env") && !word.starts_with('-') && !word.contains('=')).map(Into::into)
}
