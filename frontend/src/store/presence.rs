//! Which frontends that share a database are alive, told by locks that the kernel drops when their holder dies.
//!
//! Each instance locks the byte of one file that its number names. Byte 0 is the writer lock.

use std::{
    fs::{File, OpenOptions},
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use capitoline_host::{Context, Fault};
use nix::{
    fcntl::{FcntlArg, fcntl},
    libc,
    sys::statfs::{TMPFS_MAGIC, fstatfs},
};

use crate::ids;

const WRITER: i64 = 0;

pub struct Presence {
    file: File,
    writer: AtomicBool,
    pub instance: i64,
    pub dir: PathBuf,
    /// The folder is not one that lives in memory.
    pub durable: bool,
}

impl Presence {
    pub fn announce(path: &Path) -> Result<Self, Fault> {
        let action = format!("lock {}", path.display());
        let file =
            OpenOptions::new().write(true).create(true).truncate(false).mode(0o600).open(path).cannot(&action)?;
        let instance = ids::number();
        fcntl(&file, FcntlArg::F_OFD_SETLK(&byte(instance))).cannot(&action)?;
        let durable = fstatfs(&file).cannot(&action)?.filesystem_type() != TMPFS_MAGIC;
        Ok(Self { file, writer: false.into(), instance, dir: path.parent().unwrap_or(path).into(), durable })
    }

    /// Takes the writer lock if it is free, and keeps it for good.
    pub fn try_to_be_writer(&self) -> bool {
        let held = self.is_writer() || fcntl(&self.file, FcntlArg::F_OFD_SETLK(&byte(WRITER))).is_ok();
        self.writer.store(held, Relaxed);
        held
    }

    pub fn is_writer(&self) -> bool {
        self.writer.load(Relaxed)
    }

    /// Of another instance. In doubt, it is alive.
    pub fn has_died(&self, instance: i64) -> bool {
        let mut lock = byte(instance);
        fcntl(&self.file, FcntlArg::F_OFD_GETLK(&mut lock)).is_ok() && i32::from(lock.l_type) == libc::F_UNLCK
    }
}

fn byte(offset: i64) -> libc::flock {
    libc::flock { l_type: libc::F_WRLCK as _, l_whence: libc::SEEK_SET as _, l_start: offset, l_len: 1, l_pid: 0 }
}
