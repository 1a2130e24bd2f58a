//! Reading UTF-8 text that a person saved, without the byte order mark that some editors put first.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

pub fn read(source: impl Read) -> io::Result<String> {
    Ok(io::read_to_string(source)?.trim_start_matches('\u{feff}').into())
}

pub fn read_file(path: &Path) -> io::Result<String> {
    read(File::open(path)?)
}
