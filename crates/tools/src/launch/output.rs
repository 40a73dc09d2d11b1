//! A program's standard output, with a bound on the length of a line.

use std::{
    io,
    pin::Pin,
    task::{Context, Poll, ready},
};

use bytesize::ByteSize;
use tokio::{
    io::{AsyncRead, ReadBuf},
    net::unix::pipe,
};

use crate::process::Group;

/// A line past the limit ends the program and fails the read, so that any reader of lines may buffer freely.
#[derive(Debug)]
pub struct ProcessOutput {
    pipe: pipe::Receiver,
    limit: usize,
    /// The length so far of the line that is being read.
    line: usize,
    group: Group,
}

impl ProcessOutput {
    pub(super) fn new(pipe: pipe::Receiver, limit: usize, group: Group) -> Self {
        Self { pipe, limit, line: 0, group }
    }

    fn admits(&mut self, bytes: &[u8]) -> bool {
        bytes.split(|byte| *byte == b'\n').enumerate().all(|(index, piece)| {
            self.line = piece.len() + if index == 0 { self.line } else { 0 };
            self.line <= self.limit
        })
    }
}

impl AsyncRead for ProcessOutput {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buf: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let before = buf.filled().len();
        ready!(Pin::new(&mut self.pipe).poll_read(cx, buf))?;
        if self.admits(buf.filled().get(before..).unwrap_or_default()) {
            return Poll::Ready(Ok(()));
        }
        self.group.end();
        buf.set_filled(before);
        let reason = format!("the program wrote a line of over {}, and was ended", ByteSize(self.limit as u64));
        Poll::Ready(Err(io::Error::new(io::ErrorKind::InvalidData, reason)))
    }
}
