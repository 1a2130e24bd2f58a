//! Signing in: the CLI's own procedure, on the owner's terminal, into the provider's login directory.

use std::{
    io::{self, IsTerminal, Read, Write},
    os::fd::AsFd,
    path::Path,
    process::Command,
};

use capitoline_host::{Context, Fault};
use nix::{
    poll::{PollFd, PollFlags, poll},
    sys::{
        stat::{Mode, umask},
        termios::{LocalFlags, SetArg, tcgetattr, tcsetattr},
    },
};

use crate::{
    Host,
    providers::{Launch, Paste, SignIn, Site},
    setup::Setup,
};

/// What a sign-in needs of the owner's environment to draw on the terminal and open a browser.
const DESKTOP: [&str; 9] =
    ["PATH", "TERM", "COLORTERM", "LANG", "BROWSER", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR"];

pub fn run(host: &Host, id: &str) -> Result<(), Fault> {
    let providers = &host.config.providers;
    let (Some(settings), Ok(kind)) = (providers.get(id), id.parse()) else {
        let known: Vec<&str> = providers.keys().map(String::as_str).collect();
        return Err(Fault(format!("there is no provider {id:?} to sign in to; there are: {}", known.join(", "))));
    };
    umask(Mode::from_bits_truncate(0o077));
    let setup = Setup::new(host, id, kind, settings);
    let site = setup.site().map_err(|down| Fault(down.detail))?;
    let SignIn { launch, paste } = setup.cli.sign_in(&site);
    // A script that pipes the secret in has it already.
    if paste.is_none() || io::stdin().is_terminal() {
        sign_in(&setup, &site, launch)?;
    }
    if let Some(paste) = paste {
        save(&paste, &site.login_dir)?;
    }
    eprintln!("Signed in to {id}. A running gateway picks this up by itself.");
    Ok(())
}

fn sign_in(setup: &Setup, site: &Site, launch: Launch) -> Result<(), Fault> {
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
    let secret: String = secret.trim_start_matches('\u{feff}').split_whitespace().collect();
    let content = (paste.store)(&secret).map_err(|why| Fault(format!("{why}; nothing was changed")))?;
    // Replaced whole, since a CLI may start at any moment.
    let replace = || {
        let mut file = tempfile::NamedTempFile::new_in(dir)?;
        file.write_all(content.as_bytes())?;
        file.as_file().sync_all()?;
        file.persist(dir.join(paste.file)).map(drop).map_err(io::Error::from)
    };
    replace().cannot(format_args!("write to {}", dir.display()))
}

fn read_secret(name: &str) -> io::Result<String> {
    let mut stdin = io::stdin();
    if !stdin.is_terminal() {
        return io::read_to_string(stdin.take(1 << 16));
    }
    let shown = tcgetattr(&stdin)?;
    let mut hidden = shown.clone();
    hidden.local_flags.remove(LocalFlags::ECHO);
    tcsetattr(&stdin, SetArg::TCSANOW, &hidden)?;
    eprint!("Paste the {name} (it is not shown), then press Enter: ");
    let secret = read_pasted_lines(&mut stdin);
    tcsetattr(&stdin, SetArg::TCSAFLUSH, &shown)?;
    eprintln!();
    secret
}

/// A line, and the rest of a paste that holds line breaks, up to the Enter that ends it.
fn read_pasted_lines(stdin: &mut io::Stdin) -> io::Result<String> {
    let mut text = String::new();
    while stdin.read_line(&mut text)? > 0 && more_was_typed(stdin)? {}
    Ok(text)
}

/// A terminal shows an unfinished line only to a reader that does not ask for whole lines.
fn more_was_typed(stdin: &io::Stdin) -> io::Result<bool> {
    let by_line = tcgetattr(stdin)?;
    let mut by_byte = by_line.clone();
    by_byte.local_flags.remove(LocalFlags::ICANON);
    tcsetattr(stdin, SetArg::TCSANOW, &by_byte)?;
    let waiting = poll(&mut [PollFd::new(stdin.as_fd(), PollFlags::POLLIN)], 100u8);
    tcsetattr(stdin, SetArg::TCSANOW, &by_line)?;
    Ok(waiting? > 0)
}
