//! A backup's format: a plain tar of the databases, and last their checksums as `sha256sum` writes them.

use std::{
    fs::File,
    io::{self, Read, Seek},
};

use sha2::{Digest, Sha256};
use tar::{Archive, Builder, Header};

const SUMS: &str = "SHA256SUMS";

/// A name in the archive, and the file that holds its content.
pub type Member<'a> = (&'a str, &'a File);

pub fn pack(members: &[Member], archive: &File) -> io::Result<()> {
    let (sums, mut builder) = (sums(members)?, Builder::new(archive));
    for &(name, mut file) in members {
        file.rewind()?;
        builder.append_data(&mut header(file.metadata()?.len()), name, file)?;
    }
    builder.append_data(&mut header(sums.len() as u64), SUMS, sums.as_bytes())?;
    builder.into_inner()?.sync_all()
}

/// Overwrites each member's file. No name in the archive is ever used as a path.
pub fn unpack(archive: impl Read, members: &[Member]) -> io::Result<()> {
    let mut recorded = String::new();
    for entry in Archive::new(archive).entries()? {
        // The library's message would quote the bytes that it could not read.
        let mut entry = entry.map_err(|_| damaged("it is not a whole tar archive"))?;
        let name = entry.path_bytes().into_owned();
        if name == SUMS.as_bytes() {
            entry.take(4096).read_to_string(&mut recorded)?;
            continue;
        }
        let member = members.iter().find(|member| member.0.as_bytes() == name);
        let stranger = || io::Error::other("it holds an unknown file, so it is no backup, or one of a later release");
        let mut file = member.ok_or_else(stranger)?.1;
        file.set_len(0)?;
        file.rewind()?;
        io::copy(&mut entry, &mut file)?;
    }
    if recorded == sums(members)? { Ok(()) } else { Err(damaged("its checksums do not match")) }
}

fn damaged(why: &str) -> io::Error {
    io::Error::other(format!("it is damaged: {why}"))
}

fn sums(members: &[Member]) -> io::Result<String> {
    let line = |&(name, mut file): &Member| {
        let mut hasher = Sha256::new();
        file.rewind()?;
        io::copy(&mut file, &mut hasher)?;
        Ok(format!("{:x}  {name}\n", hasher.finalize()))
    };
    members.iter().map(line).collect()
}

fn header(size: u64) -> Header {
    let mut header = Header::new_gnu();
    header.set_size(size);
    header.set_mode(0o600);
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(capitoline_host::now().unsigned_abs());
    header
}
