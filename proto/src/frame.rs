//! Framing: a big-endian `u32` length, then that many bytes of bincode. The only module that knows the encoding.

use bincode::config::{Configuration, Limit, LittleEndian, Varint};
use futures_util::StreamExt;
use serde::{Serialize, de::DeserializeOwned};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio_util::codec::{FramedRead, LengthDelimitedCodec};

use crate::Request;

/// Opens each connection as a big-endian `u32`. The encoding is positional: raise it with any change to a message.
pub const VERSION: u32 = 1;
pub const MAX_FRAME: usize = 128 << 20;

// Without a limit, nine bytes that claim a huge string abort the process.
const ENCODING: Configuration<LittleEndian, Varint, Limit<MAX_FRAME>> = bincode::config::standard().with_limit();
const PREFIX: usize = size_of::<u32>();

#[derive(Debug, thiserror::Error)]
pub enum FrameError {
    #[error("the peer speaks protocol version {0}, not {VERSION}: restart both daemons from the same release")]
    Version(u32),
    #[error("the connection closed before the next frame")]
    Closed,
    #[error("the message does not fit a frame of {MAX_FRAME} bytes")]
    Oversized,
    // The decoder's own message may quote the frame, which may hold a prompt.
    #[error("the frame is malformed")]
    Malformed,
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

pub struct Reader<R>(FramedRead<R, LengthDelimitedCodec>);

impl<R: AsyncRead + Unpin> Reader<R> {
    pub fn new(stream: R) -> Self {
        Self(LengthDelimitedCodec::builder().max_frame_length(MAX_FRAME).new_read(stream))
    }

    /// Reads what opens a connection. The frame's buffer, as large as the request, is freed on return.
    pub async fn request(mut stream: R) -> Result<Request, FrameError> {
        match stream.read_u32().await? {
            VERSION => Self::new(stream).next().await,
            other => Err(FrameError::Version(other)),
        }
    }

    /// Cancel safe.
    pub async fn next<T: DeserializeOwned>(&mut self) -> Result<T, FrameError> {
        decode(&self.0.next().await.ok_or(FrameError::Closed)??)
    }
}

fn decode<T: DeserializeOwned>(frame: &[u8]) -> Result<T, FrameError> {
    match bincode::serde::decode_from_slice(frame, ENCODING) {
        Ok((message, used)) if used == frame.len() => Ok(message),
        _ => Err(FrameError::Malformed),
    }
}

/// Collects frames, so that a burst of them costs one write.
pub struct Writer<W> {
    stream: W,
    pending: Vec<u8>,
}

impl<W: AsyncWrite + Unpin> Writer<W> {
    pub fn new(stream: W) -> Self {
        Self { stream, pending: Vec::new() }
    }

    /// Writes what opens a connection.
    pub async fn request(stream: W, request: &Request) -> Result<(), FrameError> {
        Self { stream, pending: VERSION.to_be_bytes().to_vec() }.send(request).await
    }

    pub fn push<T: Serialize>(&mut self, message: &T) -> Result<(), FrameError> {
        let start = self.pending.len();
        self.pending.extend([0; PREFIX]);
        match bincode::serde::encode_into_std_write(message, &mut self.pending, ENCODING) {
            Ok(length) if length <= MAX_FRAME => {
                self.pending[start..][..PREFIX].copy_from_slice(&(length as u32).to_be_bytes());
                Ok(())
            }
            _ => {
                self.pending.truncate(start);
                Err(FrameError::Oversized)
            }
        }
    }

    /// Cancel safe: what a dropped flush left unwritten goes out with the next.
    pub async fn flush(&mut self) -> Result<(), FrameError> {
        let mut progress = Progress { pending: &mut self.pending, written: 0 };
        while progress.written < progress.pending.len() {
            match self.stream.write(&progress.pending[progress.written..]).await? {
                0 => return Err(FrameError::Closed),
                count => progress.written += count,
            }
        }
        Ok(())
    }

    pub async fn send<T: Serialize>(&mut self, message: &T) -> Result<(), FrameError> {
        self.push(message)?;
        self.flush().await
    }
}

/// Removes the written bytes once, however the flush ends.
struct Progress<'a> {
    pending: &'a mut Vec<u8>,
    written: usize,
}

impl Drop for Progress<'_> {
    fn drop(&mut self) {
        self.pending.drain(..self.written);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Call, Prompt};

    fn framed(payload: &[u8]) -> Vec<u8> {
        [&VERSION.to_be_bytes(), &(payload.len() as u32).to_be_bytes(), payload].concat()
    }

    #[tokio::test]
    async fn a_request_survives_the_wire() {
        let request = Request::Call(Box::new(Call {
            request_id: "r".into(),
            for_owner: false,
            provider: "p".into(),
            model: "m".into(),
            effort: None,
            timeout_ms: 1,
            prompt: Prompt::of("salve, 世界").into(),
        }));
        let mut wire = Vec::new();
        Writer::request(&mut wire, &request).await.unwrap();
        assert_eq!(Reader::request(&wire[..]).await.unwrap(), request);
    }

    #[tokio::test]
    async fn a_string_that_claims_to_be_huge_is_refused_unallocated() {
        let wire = framed(&[&[0, 253][..], &u64::MAX.to_le_bytes()].concat());
        assert!(matches!(Reader::request(&wire[..]).await, Err(FrameError::Malformed)));
    }

    #[tokio::test]
    async fn trailing_bytes_are_refused() {
        assert!(Reader::request(&framed(&[1])[..]).await.is_ok());
        assert!(matches!(Reader::request(&framed(&[1, 0])[..]).await, Err(FrameError::Malformed)));
    }

    #[tokio::test]
    async fn another_version_is_named() {
        assert!(matches!(Reader::request(&[0, 0, 0, 99][..]).await, Err(FrameError::Version(99))));
    }
}
