//! Looking up host names for a confined frontend.
//!
//! A Landlock rule holds for a file, not for its name, and DHCP clients replace `/etc/resolv.conf` with a new file. Only
//! a right to all of `/etc` outlasts that. The frontend must not have it, so a small process of its own has.

use std::{
    io::{self, BufRead, BufReader, Write},
    net::{SocketAddr, ToSocketAddrs},
    os::{
        fd::OwnedFd,
        unix::{net::UnixStream, process::CommandExt},
    },
    path::{Path, PathBuf},
    process::Command,
    sync::Arc,
};

use capitoline_host::{Context, Fault, confine::RESOLVER};
use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use parking_lot::Mutex;
use reqwest::{
    Client, ClientBuilder,
    dns::{Addrs, Name, Resolve, Resolving},
};

/// One line of JSON for each line that holds a name.
type Answer = Result<Vec<SocketAddr>, String>;

/// An HTTP client with such a process, which ends when the client does. Call this before the frontend is confined.
pub fn client() -> Result<ClientBuilder, Fault> {
    start().map(|line| Client::builder().dns_resolver(line)).cannot("start the process that looks up names")
}

fn start() -> io::Result<Line> {
    let (ours, theirs) = UnixStream::pair()?;
    Command::new("/proc/self/exe")
        .arg0("capitoline-frontend")
        .arg("--look-up-names")
        .env_clear()
        .stdin(OwnedFd::from(theirs.try_clone()?))
        .stdout(OwnedFd::from(theirs))
        .spawn()?;
    Ok(Line(Arc::new(Mutex::new(BufReader::new(ours)))))
}

struct Line(Arc<Mutex<BufReader<UnixStream>>>);

impl Resolve for Line {
    fn resolve(&self, name: Name) -> Resolving {
        let line = self.0.clone();
        Box::pin(async move {
            let answer = tokio::task::spawn_blocking(move || ask(&mut line.lock(), &name).inspect_err(give_up));
            Ok(Box::new(answer.await???.into_iter()) as Addrs)
        })
    }
}

fn ask(line: &mut BufReader<UnixStream>, name: &Name) -> io::Result<Answer> {
    writeln!(line.get_mut(), "{}", name.as_str())?;
    Ok(serde_json::from_str(&line.lines().next().ok_or(io::ErrorKind::UnexpectedEof)??)?)
}

/// The frontend can start no other, but is itself started again.
fn give_up(error: &io::Error) {
    tracing::error!("stopping, since the process that looks up names has gone: {error}");
    _ = kill(Pid::this(), Signal::SIGTERM);
}

/// All that the process reads: the folders of the resolver's files, and of those that they are links to.
pub fn folders() -> Vec<PathBuf> {
    let files =
        RESOLVER.iter().flat_map(|file| [PathBuf::from(file)].into_iter().chain(Path::new(file).canonicalize()));
    files.filter_map(|file| Some(file.parent()?.into())).collect()
}

/// The process's work.
pub fn serve() -> io::Result<()> {
    io::stdin().lines().try_for_each(|name| {
        let answer: Answer = (name?, 0).to_socket_addrs().map(Vec::from_iter).map_err(|error| error.to_string());
        writeln!(io::stdout(), "{}", serde_json::to_string(&answer)?)
    })
}
