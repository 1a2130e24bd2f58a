//! Performs an [`Act`].

use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::unix::net::UnixStream;
use std::process::Command;
use std::{env, fs, io};

use capitoline_tests::harness::PATIENCE;
use capitoline_tests::harness::probe::{Act, DONE};
use nix::sys::signal::{SigSet, Signal, kill};
use nix::unistd::{Pid, truncate};

pub fn outcome(act: &str) -> String {
    let done = serde_json::from_str(act).map_err(io::Error::from).and_then(perform);
    done.map_or_else(|error| format!("{:?}", error.kind()), |()| DONE.into())
}

fn perform(act: Act) -> io::Result<()> {
    match act {
        Act::Read(path) => fs::read(path).map(drop),
        Act::List(path) => fs::read_dir(path).map(drop),
        Act::Write(path) => fs::write(path, "written by the probe"),
        Act::Truncate(path) => Ok(truncate(&path, 0)?),
        Act::ConnectUnix(path) => UnixStream::connect(path).map(drop),
        Act::ConnectTcp(port) => TcpStream::connect((Ipv4Addr::LOCALHOST, port)).map(drop),
        Act::Listen => TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).map(drop),
        Act::Signal(pid) => Ok(kill(Pid::from_raw(pid), None)?),
        Act::Variable(name) => env::var_os(name).map(drop).ok_or(io::ErrorKind::NotFound.into()),
        Act::Flood { stderr: true, line_bytes } => flood(io::stderr(), line_bytes),
        Act::Flood { stderr: false, line_bytes } => flood(io::stdout(), line_bytes),
        Act::Linger => linger(),
        Act::Crash(last_words) => panic!("{last_words}"),
    }
}

fn flood(mut output: impl io::Write, line_bytes: usize) -> io::Result<()> {
    let block: Vec<u8> =
        (1..=1 << 16).map(|at: usize| if at.is_multiple_of(line_bytes) { b'\n' } else { 0xff }).collect();
    loop {
        output.write_all(&block)?;
    }
}

fn linger() -> io::Result<()> {
    SigSet::from(Signal::SIGTERM).thread_block()?;
    // `current_exe` reads /proc, which the sandbox hides.
    Command::new(env::args_os().next().unwrap_or_default()).arg("sleep").spawn()?.wait().map(drop)
}

/// Ends in time, so that a failed test leaves nothing behind for good.
pub fn outlast_the_test() {
    let _ = SigSet::from(Signal::SIGTERM).thread_block();
    std::thread::sleep(PATIENCE * 3);
}
