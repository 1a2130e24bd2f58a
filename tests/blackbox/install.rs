//! Installing from a repository's URL, with no checkout.

use std::process::Command;

use crate::common::*;

#[test]
fn one_cargo_install_gives_a_working_gateway() {
    if !paths::source(".git").exists() {
        return eprintln!("skipped: these sources are not a git checkout");
    }
    let site = site();
    let url = format!("file://{}", paths::source("").display());
    let mut install = Command::new(env!("CARGO"));
    install.args(["install", "--locked", "--git", &url, "capitoline-frontend", "capitoline-runner"]);
    install.args(["--debug", "--root"]).arg(site.path("cargo")).current_dir(site.path("home"));
    // It reuses the compiled dependencies, but must not replace the programs that the other tests are running.
    install.env("CARGO_BUILD_BUILD_DIR", paths::target()).env("CARGO_TARGET_DIR", site.path("target"));
    let installed = install.output().unwrap();
    assert!(installed.status.success(), "{}", String::from_utf8_lossy(&installed.stderr));

    let mut up = site.command(site.path("cargo/bin/capctl"));
    assert_serves(&Gateway::start(up.arg("--dir").arg(site.path("state")).arg("up"), site).owner);
}
