//! How the frontend's connections reach the runner.
//!
//! Under `capctl up` the frontend is the owner's user, and before Linux 7.1 only refusing it every Unix socket keeps it
//! from the owner's own, such as the session bus. It may still make a connected pair. So `up` joins the two daemons'
//! stdin in a *line*, over which the frontend hands the runner one end of each new pair. `up` holds the line too, so
//! what is handed to a runner that is restarting waits, as it would on a listening socket.

use std::{
    io::{self, IoSlice, IoSliceMut},
    mem::MaybeUninit,
    os::{
        fd::{AsFd, OwnedFd},
        unix::net,
    },
    path::PathBuf,
    time::Duration,
};

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags,
    recvmsg, sendmsg,
};
use tokio::{
    io::Interest,
    net::{UnixListener, UnixStream},
};

const ONE_DESCRIPTOR: usize = rustix::cmsg_space!(ScmRights(1));
/// How often a full line is tried again. Having the runtime watch it would wake the frontend once more for each call.
const WHILE_FULL: Duration = Duration::from_millis(5);

/// The frontend's side.
#[derive(Clone)]
pub enum Dialer {
    Socket(PathBuf),
    Line,
}

impl Dialer {
    pub async fn connect(&self) -> io::Result<UnixStream> {
        match self {
            Self::Socket(path) => UnixStream::connect(path).await,
            Self::Line => hand_over(io::stdin()).await,
        }
    }
}

async fn hand_over(line: impl AsFd) -> io::Result<UnixStream> {
    let (ours, theirs) = net::UnixStream::pair()?;
    while let Err(error) = send(&line, &theirs) {
        if error.kind() != io::ErrorKind::WouldBlock {
            return Err(error);
        }
        tokio::time::sleep(WHILE_FULL).await;
    }
    adopt(ours.into())
}

fn send(line: impl AsFd, end: &net::UnixStream) -> io::Result<usize> {
    let (mut space, ends) = ([MaybeUninit::uninit(); ONE_DESCRIPTOR], [end.as_fd()]);
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&ends));
    Ok(sendmsg(line, &[IoSlice::new(&[0])], &mut control, SendFlags::DONTWAIT)?)
}

/// The runner's side.
pub struct Listener {
    socket: UnixListener,
    line: Option<UnixStream>,
}

impl Listener {
    pub fn new(socket: net::UnixListener, with_line: bool) -> io::Result<Self> {
        let line = with_line.then(|| adopt(io::stdin().as_fd().try_clone_to_owned()?)).transpose()?;
        Ok(Self { socket: UnixListener::from_std(socket)?, line })
    }

    pub async fn accept(&self) -> io::Result<UnixStream> {
        tokio::select! {
            accepted = self.socket.accept() => Ok(accepted?.0),
            Some(handed) = async { Some(take_over(self.line.as_ref()?).await) } => handed,
        }
    }
}

async fn take_over(line: &UnixStream) -> io::Result<UnixStream> {
    adopt(line.async_io(Interest::READABLE, || receive(line)).await?)
}

fn receive(line: &UnixStream) -> io::Result<OwnedFd> {
    let mut space = [MaybeUninit::uninit(); ONE_DESCRIPTOR];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    recvmsg(line, &mut [IoSliceMut::new(&mut [0])], &mut control, RecvFlags::CMSG_CLOEXEC)?;
    let end = control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut ends) => ends.next(),
        _ => None,
    });
    end.ok_or_else(|| io::Error::other("the frontend sent no socket, or no descriptor is free for it"))
}

fn adopt(socket: OwnedFd) -> io::Result<UnixStream> {
    let socket = net::UnixStream::from(socket);
    socket.set_nonblocking(true)?;
    UnixStream::from_std(socket)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    use super::*;

    fn listening(line: &net::UnixStream) -> UnixStream {
        adopt(line.try_clone().unwrap().into()).unwrap()
    }

    #[tokio::test]
    async fn connections_wait_in_order_for_the_next_listener_even_when_the_line_is_full() {
        let (frontend, runner) = net::UnixStream::pair().unwrap();
        rustix::net::sockopt::set_socket_send_buffer_size(&frontend, 1).unwrap();
        let connecting = async {
            for number in 0..50 {
                hand_over(&frontend).await.unwrap().write_u8(number).await.unwrap();
            }
        };
        let accepting = async {
            for number in 0..50 {
                let mut connection = take_over(&listening(&runner)).await.unwrap();
                assert_eq!(connection.read_u8().await.unwrap(), number);
                assert_eq!(connection.read_u8().await.unwrap_err().kind(), io::ErrorKind::UnexpectedEof);
            }
        };
        tokio::join!(connecting, accepting);
    }

    #[tokio::test]
    async fn a_byte_with_no_socket_spoils_no_later_connection() {
        let (mut frontend, runner) = net::UnixStream::pair().unwrap();
        frontend.write_all(b"x").unwrap();
        let (_connection, line) = (hand_over(&frontend).await.unwrap(), listening(&runner));
        assert!(take_over(&line).await.is_err() && take_over(&line).await.is_ok());
    }
}
