//! The daemons, which are installed beside `capctl`.

use std::{os::unix::process::CommandExt, path::PathBuf, process::Command, sync::LazyLock};

use capitoline_config::Layout;
use capitoline_host::Context;

use super::{Outcome, systemd};

pub fn daemon(name: &str, layout: &Layout) -> Outcome<Command> {
    static SELF: LazyLock<Option<PathBuf>> = LazyLock::new(|| std::env::current_exe().ok());
    // Looked up once: after an upgrade, the kernel's name for this program ends in " (deleted)".
    let mut command = Command::new(SELF.as_ref().ok_or("cannot find capctl's own path")?.with_file_name(name));
    command.arg("--dir").arg(layout.root());
    Ok(command)
}

/// The runner knows the CLIs, and the frontend must never see a login.
pub fn login(layout: &Layout, provider: &str) -> Outcome {
    let mut login = daemon("capitoline-runner", layout)?;
    login.args(["login", "--", provider]);
    if layout.is_system() {
        login = systemd::as_runner(&login)?;
    }
    Ok(Err(login.exec()).cannot(format_args!("run {}", login.get_program().display()))?)
}
