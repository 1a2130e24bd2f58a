//! A program for the confinement tests.
//!
//! - `probe act JSON` performs one act and prints the outcome.
//! - `probe without-landlock COMMAND…` runs a command as a kernel with no Landlock would.
//! - With any other arguments it poses as Claude Code, and takes each prompt for an act.

mod acts;
mod claude;

use std::error::Error;
use std::os::unix::process::CommandExt;
use std::process::Command;

use capitoline_tests::harness::probe::SIGN_IN;
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<_> = std::env::args().skip(1).collect();
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["act", act] => println!("{}", acts::outcome(act)),
        ["sleep"] => acts::outlast_the_test(),
        ["without-landlock", program, ref args @ ..] => {
            hide_landlock()?;
            return Err(Command::new(program).args(args).exec().into());
        }
        ["--version"] => println!("0.0.0 (probe)"),
        ["setup-token"] => println!("{SIGN_IN}"),
        [.., "auth", "status"] => println!(r#"{{"loggedIn": true}}"#),
        _ => claude::serve()?,
    }
    Ok(())
}

fn hide_landlock() -> Result<(), Box<dyn Error>> {
    let calls = [(libc::SYS_landlock_create_ruleset, Vec::new())].into();
    let absent = SeccompAction::Errno(libc::ENOSYS.cast_unsigned());
    let filter = SeccompFilter::new(calls, SeccompAction::Allow, absent, std::env::consts::ARCH.try_into()?)?;
    Ok(seccompiler::apply_filter(&BpfProgram::try_from(filter)?)?)
}
