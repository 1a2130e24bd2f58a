//! Listening sockets: inherited from systemd or `capctl up`, or else bound here.

use std::{
    io,
    net::{SocketAddr, TcpListener},
    os::unix::net::{UnixListener, UnixStream},
    path::Path,
    time::Duration,
};

use listenfd::ListenFd;
use nix::sys::socket::{Backlog, listen};

use crate::{Context, Fault, process::create_private_dir};

pub struct Inherited(ListenFd);

impl Inherited {
    /// This edits the environment: call it before any thread exists.
    pub fn from_env() -> Self {
        Self(ListenFd::from_env())
    }

    pub fn tcp_or_bind(&mut self, address: SocketAddr) -> Result<TcpListener, Fault> {
        // systemd promises no order among a service's sockets, so each is known by its family.
        let inherited = (0..self.0.len()).find_map(|index| self.0.take_tcp_listener(index).ok()?);
        let listener = inherited.map_or_else(|| bind_tcp(address), Ok)?;
        listener.set_nonblocking(true).cannot("use the HTTP socket")?;
        Ok(listener)
    }

    pub fn unix_or_bind(&mut self, path: &Path) -> Result<UnixListener, Fault> {
        let inherited = (0..self.0.len()).find_map(|index| self.0.take_unix_listener(index).ok()?);
        let listener = inherited.map_or_else(|| bind_unix(path), Ok)?;
        listener.set_nonblocking(true).cannot(format_args!("use {}", path.display()))?;
        Ok(listener)
    }
}

/// What is wrong, and the cure, if systemd's socket is not where the configuration says.
pub fn ignored_address(configured: SocketAddr, actual: SocketAddr) -> Option<(String, String)> {
    let problem =
        format!("server.host and server.port say {configured}, but capitoline-http.socket listens on {actual}");
    let cure = format!(
        "set them to match it; or run `sudo systemctl edit capitoline-http.socket`, write the three lines \
         `[Socket]`, `ListenStream=` and `ListenStream={configured}`, then run \
         `sudo systemctl stop capitoline-http.socket && sudo systemctl start capitoline-frontend`"
    );
    // Port 0 asks for any.
    (configured != actual && configured.port() != 0).then_some((problem, cure))
}

pub fn bind_tcp(address: SocketAddr) -> Result<TcpListener, Fault> {
    let action = format!("listen on {address} (server.host and server.port)");
    let listener = TcpListener::bind(address).cannot(&action)?;
    // The standard library's backlog of 128 drops connections in a burst.
    listen(&listener, Backlog::MAXCONN).cannot(&action)?;
    Ok(listener)
}

pub fn bind_unix(path: &Path) -> Result<UnixListener, Fault> {
    path.parent().map(create_private_dir).transpose()?;
    match UnixStream::connect(path) {
        Ok(_) => return Err(Fault(format!("Capitoline is already running: {} is in use", path.display()))),
        Err(error) if error.kind() == io::ErrorKind::InvalidInput => {
            return Err(Fault(format!("{} is too long for a socket's path; choose a shorter --dir", path.display())));
        }
        Err(error) if error.kind() == io::ErrorKind::ConnectionRefused => {
            std::fs::remove_file(path).cannot(format_args!("remove the stale socket {}", path.display()))?;
        }
        Err(_) => {}
    }
    UnixListener::bind(path).cannot(format_args!("listen on {}", path.display()))
}

/// The next connection. A failure, such as running out of descriptors, passes: it is logged and waited out.
pub async fn accept<T, F: Future<Output = io::Result<T>>>(next: impl Fn() -> F) -> T {
    loop {
        match next().await {
            Ok(connection) => return connection,
            Err(error) => tracing::warn!("cannot accept a connection: {error}"),
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}
