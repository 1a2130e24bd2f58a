//! Signing in: the CLI's own procedure, on the owner's terminal, into the provider's login directory.

use std::{
    io::{self, IsTerminal, Read},
    os::fd::{AsFd, BorrowedFd},
    path::Path,
    process::Command,
};

use capitoline_config::text;
use capitoline_host::{Context, Fault, confine::require_landlock, process::create_private_dir};
use nix::{
    poll::{PollFd, PollFlags, poll},
    sys::{
        stat::{Mode, umask},
        termios::{LocalFlags, SetArg, tcgetattr, tcsetattr},
    },
};

use crate::{
    Host, files,
    providers::{Launch, Paste, SignIn, Site, cli},
    setup::Setup,
};

/// What a sign-in needs of the owner's environment to draw on the terminal and open a browser.
const DESKTOP: [&str; 9] =
    ["PATH", "TERM", "COLORTERM", "LANG", "BROWSER", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR"];

pub fn run(host: &Host, id: &str) -> Result<(), Fault> {
    let clis = host
        .config
        .providers
        .iter()
        .filter_map(|(id, settings)| Some((id.as_str(), cli(settings.kind(id))?, settings)));
    let Some((_, cli, settings)) = clis.clone().find(|(name, ..)| *name == id) else {
        let known: Vec<&str> = clis.map(|(name, ..)| name).collect();
        return Err(Fault(format!("there is no CLI {id:?} to sign in to; there are: {}", known.join(", "))));
    };
    umask(Mode::from_bits_truncate(0o077));
    let setup = Setup::new(host, id, cli, settings);
    let site = setup.site().map_err(|down| Fault(down.detail))?;
    obtain_aside(&setup, &site)?;
    match require_landlock() {
        Ok(()) => {
            eprintln!("Signed in to {id}. A gateway that uses {} picks this up by itself.", site.login_dir.display());
        }
        Err(missing) => {
            eprintln!("The login is in {}, but no CLI can use it here. {missing}", site.login_dir.display());
        }
    }
    Ok(())
}

fn obtain(setup: &Setup, site: &Site) -> Result<(), Fault> {
    let SignIn { launch, paste } = setup.cli.sign_in(site);
    // A script that pipes the secret in has it already.
    if let Some(launch) = launch.filter(|_| paste.is_none() || io::stdin().is_terminal()) {
        sign_in(setup, site, launch)?;
    }
    paste.map_or(Ok(()), |paste| save(&paste, &site.login_dir))
}

/// In an empty directory: the old login serves until there is a new one, and nothing that a call left beside it is
/// loaded by this run, which is not confined.
fn obtain_aside(setup: &Setup, site: &Site) -> Result<(), Fault> {
    let aside = tempfile::tempdir_in(&site.login_dir).cannot(format_args!("write to {}", site.login_dir.display()))?;
    obtain(setup, &Site { login_dir: aside.path().into(), ..site.clone() })?;
    let made: Vec<_> = setup.cli.traits().login_files.iter().filter(|file| aside.path().join(file).exists()).collect();
    // An interactive CLI exits well whether or not anyone signed in.
    if made.is_empty() {
        return Err(Fault("the sign-in left no login; nothing was changed".into()));
    }
    made.into_iter().try_for_each(|file| {
        let place = site.login_dir.join(file);
        place.parent().map(create_private_dir).transpose()?;
        std::fs::rename(aside.path().join(file), place).cannot("keep the new login")
    })
}

fn sign_in(setup: &Setup, site: &Site, launch: Launch) -> Result<(), Fault> {
    // The owner should learn this before granting a login that could serve nothing.
    require_landlock().cannot("sign in")?;
    let program = setup.installation().map_err(|down| Fault(down.detail))?.program;
    let home = tempfile::tempdir().cannot("make a temporary directory")?;
    let usual = Launch::new(site, home.path()).env("HOME", home.path()).env("TMPDIR", home.path());
    let status = Command::new(&program)
        .args(launch.args)
        .current_dir(home.path())
        .env_clear()
        .envs(DESKTOP.iter().filter_map(|name| Some((name, std::env::var_os(name)?))))
        .envs(usual.env)
        .envs(launch.env)
        .status()
        .cannot(format_args!("run {}", program.display()))?;
    status.success().then_some(()).ok_or(Fault(format!("the sign-in did not finish ({status}); nothing was changed")))
}

fn save(paste: &Paste, dir: &Path) -> Result<(), Fault> {
    let secret = read_secret(paste.name).cannot(format_args!("read the {}", paste.name))?;
    // A terminal wraps a long secret over several lines.
    let secret: String = secret.split_whitespace().collect();
    let content = (paste.store)(&secret).map_err(|why| Fault(format!("{why}; nothing was changed")))?;
    files::replace(&dir.join(paste.file), content.as_bytes()).cannot(format_args!("write to {}", dir.display()))
}

fn read_secret(name: &str) -> io::Result<String> {
    let stdin = io::stdin();
    if !stdin.is_terminal() {
        return text::read(stdin.take(1 << 16));
    }
    let usual = tcgetattr(&stdin)?;
    let mut raw = usual.clone();
    raw.local_flags.remove(LocalFlags::ECHO | LocalFlags::ICANON | LocalFlags::ISIG);
    tcsetattr(&stdin, SetArg::TCSANOW, &raw)?;
    eprint!("Paste the {name} (it is not shown), then press Enter: ");
    let secret = read_paste(stdin.as_fd());
    tcsetattr(&stdin, SetArg::TCSAFLUSH, &usual)?;
    eprintln!();
    secret
}

/// A paste may hold line breaks, so only one with nothing on its heels is the Enter that ends it.
fn read_paste(terminal: BorrowedFd) -> io::Result<String> {
    let (mut text, mut byte) = (String::new(), [0]);
    loop {
        match (nix::unistd::read(terminal, &mut byte)?, byte[0]) {
            (0, _) | (_, CTRL_C | CTRL_D) => return Err(io::Error::other("cancelled")),
            (_, BACKSPACE) => _ = text.pop(),
            (_, b'\n') if poll(&mut [PollFd::new(terminal, PollFlags::POLLIN)], 100u8)? == 0 => return Ok(text),
            (_, byte) => text.push(byte.into()),
        }
    }
}

const CTRL_C: u8 = 0x03;
const CTRL_D: u8 = 0x04;
const BACKSPACE: u8 = 0x7f;
