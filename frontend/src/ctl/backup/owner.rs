//! Working among the frontend's files as its user, even when root asks. That user can plant links there, which root
//! must not follow.

use std::{
    fs,
    os::unix::fs::{MetadataExt, lchown},
    path::Path,
};

use capitoline_config::{Config, Layout};
use capitoline_host::{Context, Fault, process::create_private_dir};
use nix::unistd::{Gid, Uid, User, getegid, geteuid, setegid, seteuid, setgroups};

use crate::ctl::Outcome;

/// The uid and gid for root to act as. Anyone else acts as themselves.
#[derive(Clone, Copy)]
pub struct Owner(Option<(u32, u32)>);

impl Owner {
    /// The user that the configuration or the package names, or else the owner of the state.
    pub fn find(layout: &Layout, config: &Config) -> Result<Self, Fault> {
        if !geteuid().is_root() {
            return Ok(Self(None));
        }
        if let Some(name) = layout.frontend_user(config) {
            let user = User::from_name(name).ok().flatten().ok_or("there is no such user");
            let user = user.cannot(format_args!("find runner.frontend_user, {name}"))?;
            return Ok(Self(Some((user.uid.as_raw(), user.gid.as_raw()))));
        }
        let nearest = layout.usage_db(config).ancestors().find_map(|path| fs::metadata(path).ok());
        Ok(Self(nearest.map(|found| (found.uid(), found.gid())).filter(|&(uid, _)| uid != 0)))
    }

    /// A folder that exists is left as it is.
    pub fn create_dir(self, dir: &Path) -> Result<(), Fault> {
        let missing: Vec<_> = dir.ancestors().take_while(|path| !path.exists()).collect();
        create_private_dir(dir)?;
        missing.into_iter().try_for_each(|path| self.give(path))
    }

    pub fn acting<T>(self, work: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
        let Some((uid, gid)) = self.0 else { return work() };
        let (root, its_group) = (geteuid(), getegid());
        let lowered =
            setgroups(&[]).and_then(|()| setegid(Gid::from_raw(gid))).and_then(|()| seteuid(Uid::from_raw(uid)));
        lowered.cannot("act as the frontend's user")?;
        let outcome = work();
        seteuid(root).and_then(|()| setegid(its_group)).cannot("act as root again")?;
        outcome
    }

    fn give(self, path: &Path) -> Result<(), Fault> {
        let Some((uid, gid)) = self.0 else { return Ok(()) };
        lchown(path, Some(uid), Some(gid)).cannot(format_args!("give {} to the frontend's user", path.display()))
    }
}
